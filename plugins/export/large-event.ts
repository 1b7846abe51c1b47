// A thread that renders one large event, which would hold up the server for too long.
import { parentPort, workerData } from 'node:worker_threads'
import { render } from './render.ts'

const { event, original, context } = workerData
const whole = { ...event, ...JSON.parse(new TextDecoder().decode(original)) }
const bytes = new TextEncoder().encode(render(whole, context))
parentPort!.postMessage(bytes, [bytes.buffer])
