// A thread that renders one large event, which would hold up the server for too long.
import { readFileSync } from 'node:fs'
import { parentPort, workerData } from 'node:worker_threads'
import { render } from './render.ts'

const { event, file, setting } = workerData
const bytes = new TextEncoder().encode(render({ ...event, ...JSON.parse(readFileSync(file, 'utf8')) }, setting))
parentPort!.postMessage(bytes, [bytes.buffer])
