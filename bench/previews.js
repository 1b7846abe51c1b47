// What the preview's listener adds to a request, and what it costs an open app to ask for a session's ports.
import { once } from 'node:events'
import { get } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { linkTo, redeem, startDevServer } from '../test/previews/setup.js'
import { freePort } from '../test/support/ports.js'
import { startServer } from '../test/support/server.js'
import { cpuMs, figure, interleaved, timed, under } from './support/measure.js'

const POLLS = 5

export default async function benchPreviews() {
  const previewPort = await freePort()
  const previewUrl = `http://127.0.0.1:${previewPort}`
  const server = await startServer(undefined, { flags: { previewUrl, previewPort } })
  const session = await server.working()
  const { port, stop } = await startDevServer(undefined, { server, session })
  try {
    const headers = { cookie: await redeem(await linkTo(server, session, { port })) }
    const trial = (url) => () => timed(async () => (await once(get(url, { headers }), 'response'))[0].toArray())
    const { direct, preview } = await interleaved(
      { direct: trial(`http://127.0.0.1:${port}`), preview: trial(previewUrl) },
      { rounds: 1000, warmUp: 100 },
    )
    let pollMs = 0
    for (let poll = 0; poll < POLLS; poll++) {
      // Longer than a list is remembered.
      await sleep(1100)
      const before = cpuMs(server.pid)
      await server.call('GET', `/v1/sessions/${session.id}/previews`)
      pollMs += cpuMs(server.pid) - before
    }
    return [
      under('Time that a preview adds to a request', preview.ms - direct.ms, 2, 'ms', `${figure(direct.ms)} ms direct`),
      { measure: "Listing a running session's ports", value: `${figure(pollMs / POLLS)} ms of CPU` },
    ]
  } finally {
    await stop()
    await server.end()
  }
}
