// Search against ripgrep over the same sessions' NDJSON exports, and what indexing and a slow query cost live sessions.
import { execFile } from 'node:child_process'
import { createWriteStream, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { tempFolder } from '../test/support/folders.js'
import { residentMB } from '../test/support/processes.js'
import { startServer } from '../test/support/server.js'
import { atLeast, figure, percentile, timed, under } from './support/measure.js'
import { seeded, storeCorpus } from './support/real-text.js'

const RATIO_TARGET = 10
const DELAY_TARGET_MS = 5
const WORDS_PER_KIND = 8
/** By then the index's thread has ended. */
const QUIET_MS = 35_000
const TYPING_MS = 1000
const FIRST_QUERY = 'useEffect('

const megabytesIn = (folder) =>
  readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size / 1e6, 0)

async function medianTime(work) {
  const times = []
  while (times.length < 5) times.push((await timed(work)).ms)
  return percentile(times, 0.5)
}

/** Drawn from the text itself. A made-up word joins the halves of two common ones, so its parts are everywhere. */
function wordsOf(sample) {
  const counts = new Map()
  for (const [word] of sample.toLowerCase().matchAll(/[a-z]{3,}/g)) counts.set(word, (counts.get(word) ?? 0) + 1)
  const ranked = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a))
  const { between } = seeded(2)
  const draw = (from, to) => Array.from({ length: WORDS_PER_KIND }, () => ranked[between(from, to)])
  const endings = draw(0, 200)
  return {
    common: draw(0, 200),
    middling: draw(200, ranked.length / 2),
    rare: draw(Math.floor(ranked.length / 2), ranked.length),
    'made-up': draw(0, 200).map((word, n) => word.slice(0, 4) + endings[n].slice(-4)),
    'phrases of common': phrasesOf(sample, new Set(ranked.slice(0, 200))),
  }
}

/** Three common words in a row, as the text has them. */
function phrasesOf(sample, common) {
  const runs = Array.from(sample.matchAll(/\b(?=([a-z]+ [a-z]+ [a-z]+)\b)/g), (match) => match[1])
  const phrases = [...new Set(runs)].filter((phrase) => phrase.split(' ').every((word) => common.has(word)))
  const { between } = seeded(3)
  return Array.from({ length: WORDS_PER_KIND }, () => phrases[between(0, phrases.length)])
}

/** The time from an agent's event to a client, sampled until `work` is done. */
async function delaysDuring({ agent, client }, work) {
  const delays = []
  let done = false
  const working = work().finally(() => (done = true))
  const isEvent = (data) => data.includes('"assistant_text"')
  while (!done) {
    const arrived = new Promise((resolve) =>
      client.ws.on('message', function hear(data) {
        if (isEvent(data)) resolve(client.ws.off('message', hear))
      }),
    )
    delays.push((await timed(() => Promise.all([agent.text('Still working.'), arrived]))).ms)
    await sleep(20)
  }
  await working
  return delays
}

function delayRow(during, delays, usual) {
  const [added, addedTail] = [0.5, 0.99].map((rank) => percentile(delays, rank) - percentile(usual, rank))
  return {
    measure: `Delay that ${during} adds to a live event`,
    value: `${added.toFixed(1)} ms at the median, ${addedTail.toFixed(1)} at the 99th percentile (${delays.length} events)`,
    target: `under ${DELAY_TARGET_MS} ms, and 50`,
    met: added < DELAY_TARGET_MS && addedTail < 50,
  }
}

export default async function benchSearch({ sessions = 1000 } = {}) {
  const [data, exports] = [tempFolder(), tempFolder()]
  const { ids, sample } = await storeCorpus(data, sessions)
  const server = await startServer(undefined, { data })
  try {
    for (const id of ids) {
      const { body } = await server.fetch(`/v1/sessions/${id}/export?format=ndjson`)
      await pipeline(body, createWriteStream(join(exports, `${id}.ndjson`), { flush: true }))
    }
    const search = (q, more = '') => server.call('GET', `/v1/search?q=${encodeURIComponent(q)}${more}`)
    // It only counts the matching events, which is quicker than printing them. Status 1 says that there are none.
    const ripgrep = (word) =>
      promisify(execFile)('rg', ['--no-config', '-ciF', word, exports]).catch((error) => {
        if (error.code !== 1) throw error
      })

    const live = await server.working()
    const usual = await delaysDuring(live, () => sleep(5000))
    const start = performance.now()
    const indexing = await delaysDuring(live, async () => {
      while ((await search('the', '&wait=60000')).indexing !== undefined);
    })
    const seconds = (performance.now() - start) / 1000
    // The index has no signs, and nothing has these, so all the text is read.
    const slow = await delaysDuring(live, () => search('¦¤¦'))

    const rows = []
    for (const [kind, words] of Object.entries(wordsOf(sample))) {
      const runs = []
      for (const word of words) {
        const [ours, theirs] = [await medianTime(() => search(word)), await medianTime(() => ripgrep(word))]
        runs.push({ word, ours, theirs, ratio: theirs / ours })
      }
      runs.sort((a, b) => a.ratio - b.ratio)
      const said = ({ word, ours, theirs, ratio }) =>
        `${ratio.toFixed(1)}x ("${word}", ${ours.toFixed(1)} ms against ${theirs.toFixed(0)})`
      rows.push({
        measure: `A page of 50 results against ripgrep, ${kind} words, ${sessions} sessions (${megabytesIn(exports).toFixed(0)} MB)`,
        value: `median ${said(runs[runs.length >> 1])}, worst ${said(runs[0])}`,
        target: `${RATIO_TARGET}x for each word`,
        met: runs[0].ratio >= RATIO_TARGET,
      })
    }
    const index = `${megabytesIn(join(data, 'search')).toFixed(0)} MB in ${seconds.toFixed(0)} s`
    await sleep(QUIET_MS)
    const memory = residentMB(server.pid)
    const cold = await timed(() => search(FIRST_QUERY))
    await server.restart()
    const restarted = await timed(() => search(FIRST_QUERY))
    // The app sends an empty search when its search screen opens.
    await server.restart()
    await search('')
    await sleep(TYPING_MS)
    const typed = await timed(() => search(FIRST_QUERY))
    const theirs = await medianTime(() => ripgrep(FIRST_QUERY))
    const first = (when, { ms }) =>
      atLeast(
        `The first search after ${when}, against ripgrep`,
        theirs / ms,
        RATIO_TARGET,
        `${figure(ms)} ms against ${figure(theirs)}`,
      )
    return [
      ...rows,
      first('idling, through HTTP', cold),
      first('a restart, in the app, with 1 s of typing', typed),
      first('a restart, through HTTP', restarted),
      delayRow(`building the index (${index})`, indexing, usual),
      delayRow('a slow query', slow, usual),
      under('Memory after exporting, indexing and searching it all', memory, 135, 'MB'),
    ]
  } finally {
    await server.end()
  }
}
