// A thread that renders one large event, which would hold up the server for too long.
import { parentPort, workerData } from 'node:worker_threads'
import type { LoggedEvent } from '../../schemas/events.ts'
import { render, type EventContext } from './render.ts'

export type LargeEvent = { event: LoggedEvent; original: Uint8Array; context: EventContext }

const { event, original, context } = workerData as LargeEvent
const whole = { ...event, ...JSON.parse(new TextDecoder().decode(original)) }
const bytes = new TextEncoder().encode(render(whole, context))
parentPort!.postMessage(bytes, [bytes.buffer])
