import { baseName } from '../../../lib/display/format.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { HoldfastError, SearchResult } from '../../client/index.ts'
import type { Machine } from '../machines/machine.ts'
import { note, print, printJson, screenWidth } from '../output.ts'
import { since } from '../text/age.ts'
import { clip, wrap } from '../text/layout.ts'
import { shortId } from '../text/sessions.ts'
import { bold, dim, yellow } from '../text/style.ts'
import { unreachableJson } from './list.ts'
import type { PrintOptions, Verb } from './run.ts'

interface Options extends PrintOptions {
  session?: string
  limit?: number
}

type Hit = SearchResult & { server: string; loose?: boolean }

const SCREENFUL = 20
const PER_SESSION = 3
const PAGE_SIZE = 1000

async function searchOn(machine: Machine, q: string, most: number, session?: string, perSession?: number) {
  // A search may take minutes, so a quick request finds out first whether anything answers.
  await machine.probe()
  const hits: Hit[] = []
  let cursor: string | undefined
  while (!machine.problem) {
    const query = { q, session, perSession, cursor, limit: Math.min(PAGE_SIZE, most) }
    let page = await machine.client.search({ ...query, wait: 1000 })
    if (page.indexing !== undefined) {
      note(`${machine.name} is building its index (${page.indexing}%)…`)
      page = await machine.client.search(query)
    }
    hits.push(...page.results.map((result) => ({ ...result, server: machine.name, loose: page.loose })))
    if (!(cursor = page.next) || hits.length >= most) break
  }
  return hits
}

function marked({ snippet, matches, abandoned }: Hit) {
  const part = (from: number, to?: number) => safeLine(`.${snippet.slice(from, to)}.`).slice(1, -1)
  const parts = matches.map(({ start, end }, at) => part(matches[at - 1]?.end ?? 0, start) + yellow(part(start, end)))
  return (abandoned ? dim('[abandoned] ') : '') + parts.join('') + part(matches.at(-1)?.end ?? 0)
}

function groupRows(hits: Hit[], byMachine: boolean, width: number) {
  return hits.flatMap((hit, at) => {
    const rows = wrap(marked(hit), width, `  ${dim('·')} `)
    if (hit.sessionId === hits[at - 1]?.sessionId) return hit.snippet === hits[at - 1]?.snippet ? [] : rows
    const facts = [byMachine && hit.server, safeLine(baseName(hit.cwd)), since(hit.ts)].filter(Boolean).join(' · ')
    const heading = `${dim(shortId({ id: hit.sessionId }))}  ${bold(clip(safeLine(hit.title), Math.max(20, width - 45)))}  ${dim(facts)}`
    return [...(at > 0 ? [''] : []), clip(heading, width), ...rows]
  })
}

export const search: Verb<Options> = async (machines, words, { json, limit, session: prefix }) => {
  const q = words.join(' ')
  const only = prefix === undefined ? undefined : await machines.find(prefix)
  const brief = process.stdout.isTTY && !json && limit === undefined
  const most = limit ?? (brief ? SCREENFUL : Infinity)
  const covered = only ? [only.machine] : machines.all
  const lists = covered.map((machine) =>
    searchOn(machine, q, most + 1, only?.session.id, brief && !only ? PER_SESSION : undefined).catch(
      (error: HoldfastError) => {
        if (error.status === 400) throw error
        machine.problem = error
        return []
      },
    ),
  )
  const all = [
    ...new Map((await Promise.all(lists)).flat().map((hit) => [`${hit.sessionId} ${hit.pos}`, hit])).values(),
  ]
  const exact = all.filter(({ loose }) => !loose)
  const newest = new Map<string, number>()
  for (const { sessionId, ts } of all) newest.set(sessionId, Math.max(ts, newest.get(sessionId) ?? 0))
  const sorted = (exact.length > 0 ? exact : all).sort((a, b) => newest.get(b.sessionId)! - newest.get(a.sessionId)!)
  const hits = sorted.slice(0, most)
  const more = sorted.length > most
  const unanswered = machines.noneAnswered || only?.machine.problem !== undefined
  if (unanswered) process.exitCode = 1
  if (json) return printJson({ results: hits, more, unreachable: unreachableJson(machines) })

  if (hits[0]?.loose) note('Nothing has that text as it is. These have all its words.')
  if (process.stdout.isTTY) print(groupRows(hits, machines.remote.length > 0, screenWidth()))
  else
    print(
      hits.map((hit) =>
        [shortId({ id: hit.sessionId }), hit.pos, safeLine(hit.title), hit.server, marked(hit)].join('\t'),
      ),
    )
  if (more && brief) note('\nThere are more: add --limit N, or --session ID.')
  if (hits.length === 0 && !unanswered) note('Nothing matches.')
  machines.report()
}
