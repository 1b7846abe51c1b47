// What a keeper costs: the delay that it adds to an event, and its memory with the Claude Agent SDK loaded.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { keeperRunner } from '#src/keeper/link/runner.js'
import { percentile } from './support/measure.js'

const EVENTS = 2000
const DELAY_TARGET_MS = 2
const MEMORY_TARGET_MB = 80

/** Streams deltas that hold the time of their making, then reports its memory. It is loaded from its source text. */
function ticker(_start, host, { events, preload }) {
  async function stream() {
    if (preload) await import(preload)
    for (let sent = 0; sent < events; sent++) {
      await new Promise((resolve) => setTimeout(resolve, 2))
      host.emit({ type: 'text_delta', id: String(sent), kind: 'assistant_text', text: String(process.hrtime.bigint()) })
    }
    host.emit({ type: 'exited', code: 'measured', text: String(process.memoryUsage.rss()) })
  }
  stream()
  return { handle() {}, async close() {} }
}

// The monotonic clock is the same in every process of a machine.
const ageMs = (delta) => Number(process.hrtime.bigint() - BigInt(delta.text)) / 1e6

function inProcess() {
  const delays = []
  return new Promise((resolve) => {
    const emit = (event) => (event.type === 'exited' ? resolve(delays) : delays.push(ageMs(event)))
    ticker({}, { emit }, { events: EVENTS })
  })
}

async function underKeeper() {
  const data = mkdtempSync(join(tmpdir(), 'holdfast-'))
  const adapter = `data:text/javascript,${encodeURIComponent(`export default ${String(ticker)}`)}`
  const options = { events: EVENTS, preload: import.meta.resolve('@anthropic-ai/claude-agent-sdk') }
  const runner = keeperRunner({ data, env: { HOME: data }, agents: [{ name: 'ticker', adapter, options }] })
  try {
    const link = runner.start('0'.repeat(16), 'ticker', { cwd: data, trusted: false })
    const delays = []
    for await (const { seq, events } of link.output) {
      for (const event of events) {
        if (event.type === 'text_delta') delays.push(ageMs(event))
        else if (event.code === 'measured') return { delays, megabytes: Number(event.text) / 1e6 }
        else throw new Error(event.text)
      }
      link.confirm(seq)
    }
  } finally {
    await runner.sweep(new Set())
    rmSync(data, { recursive: true })
  }
}

export default async function benchKeeper() {
  const direct = await inProcess()
  const { delays, megabytes } = await underKeeper()
  const delayRow = (name, rank) => {
    const [kept, bare] = [percentile(delays, rank), percentile(direct, rank)]
    return {
      measure: `Delay that a keeper adds to an event, ${name}`,
      value: `${(kept - bare).toFixed(2)} ms (${kept.toFixed(3)} under a keeper, ${bare.toFixed(3)} in process)`,
      target: `under ${DELAY_TARGET_MS} ms`,
      met: kept - bare < DELAY_TARGET_MS,
    }
  }
  return [
    delayRow('median', 0.5),
    delayRow('99th percentile', 0.99),
    {
      measure: "A keeper's resident memory, with the Claude Agent SDK loaded",
      value: `${megabytes.toFixed(0)} MB`,
      target: `under ${MEMORY_TARGET_MB} MB`,
      met: megabytes < MEMORY_TARGET_MB,
    },
  ]
}
