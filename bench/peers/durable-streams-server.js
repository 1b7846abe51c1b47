// The reference server, in memory, which is its fastest mode.
import { DurableStreamTestServer } from '@durable-streams/server'

const url = await new DurableStreamTestServer({ host: '127.0.0.1', port: 0 }).start()
console.log(`port ${new URL(url).port}`)
