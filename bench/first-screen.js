// From opening a session's socket to a screenful of its newest history, as the client library asks for it.
import { setTimeout as sleep } from 'node:timers/promises'
import WebSocket from 'ws'
import { startProxy } from '../test/support/proxy.js'
import { HOLDFAST, LIMIT, withContestants } from './support/contest.js'
import { figure, interleaved, under, within } from './support/measure.js'

const ROUND_TRIP_MS = 100

export default () =>
  withContestants([HOLDFAST, LIMIT], async ([{ module, server, stored }, limit]) => {
    const [usual, long] = [await stored(200), await stored(2000)]

    async function open({ session }, address = server.address, options = {}) {
      const client = module.connect(address, options)
      const start = performance.now()
      const chat = client.open(session.id)
      await chat.ready()
      const ms = performance.now() - start
      if (chat.view.items.at(-1).kind !== 'turn_end') throw new Error('The first screen lacks the newest event')
      await client.close()
      return { ms }
    }

    async function compare(when, rounds, before) {
      const trial = (session) => async () => (await before?.(), open(session))
      const { usual: a, long: b } = await interleaved({ usual: trial(usual), long: trial(long) }, rounds)
      const detail = `${figure(b.ms)} ms and ${figure(a.ms)} ms`
      return within(`First screen of 2,000 turns against 200, ${when}`, b.ms / a.ms, 1.25, detail)
    }

    /** The bare socket sends the very frames that the client library was sent, and its client only parses them. */
    async function againstBareSocket() {
      const frames = []
      const Recording = function (...args) {
        return new WebSocket(...args).on('message', (frame) => frames.push(frame))
      }
      await open(long, server.address, { WebSocket: Recording })
      const session = await limit.module.recorded(limit.server.address, frames)
      async function openBare() {
        const start = performance.now()
        const close = await limit.module.replay(limit.server.address, session)
        const ms = performance.now() - start
        close()
        return { ms }
      }
      // Each trial waits for the last one's close to be over, which would otherwise count against the other side.
      const settled = (trial) => async () => (await sleep(5), trial())
      const trials = { ours: settled(() => open(long)), bare: settled(openBare) }
      const { ours, bare } = await interleaved(trials, { rounds: 101, warmUp: 20 })
      const detail = `${figure(ours.ms)} ms and ${figure(bare.ms)} ms, for ${figure(Buffer.concat(frames).length / 1000)} KB`
      return within('First screen against a bare socket that sends the same bytes', ours.ms / bare.ms, 1.5, detail)
    }

    const warm = await compare('warm', { rounds: 101, warmUp: 20 })
    const proxy = await startProxy(null, `http://127.0.0.1:${server.address.port}`)
    proxy.throttle(10e6 / 8)
    proxy.latency(ROUND_TRIP_MS / 2)
    const remote = () => open(long, { ...server.address, port: proxy.port }, { compress: true })
    const { slow } = await interleaved({ slow: remote }, { rounds: 7 })
    proxy.close()

    return [
      warm,
      await againstBareSocket(),
      await compare('just after a restart', { rounds: 11 }, () => server.restart()),
      // The proxy cannot delay TCP's own handshake, so that round trip is added.
      under('First screen at 10 Mbit/s with a 100 ms round trip', slow.ms + ROUND_TRIP_MS, 400, 'ms'),
    ]
  })
