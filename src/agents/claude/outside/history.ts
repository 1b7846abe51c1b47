// Rows are taken in the order of the file. Following their `parentUuid` would lose all that came before a compaction.
import type { Stats } from 'node:fs'
import { basename } from 'node:path'
import type { Batch, PastEvent } from '../../../../schemas/external-sessions.ts'
import { notice } from '../../../../lib/notices.ts'
import { fileStats, folderOf } from './catalogue.ts'
import { readOn, type ReadPosition } from './lines.ts'
import { expandPreviews, hasPreview } from './long-output.ts'
import { Rows, type Memory } from './rows.ts'
import { agentIdOf, delegates, fileNamedBy, unclaimedFiles, type Unclaimed } from './subagents.ts'
import type { FileRow } from './words.ts'

interface FilePosition extends ReadPosition {
  /** The file's size and time when it was last read to its end. */
  version?: string
  /** For a subagent's file: the call that started it. */
  parent?: string
}

export interface Bookmark {
  path: string
  files: [path: string, mark: FilePosition][]
  memory: Memory
}

const versionOf = ({ size, mtimeMs }: Stats) => `${size} ${mtimeMs}`

/** One reading of a session's file and its subagents' files, from a bookmark to their present ends. */
export class History {
  readonly #path: string
  readonly #files: Map<string, FilePosition>
  readonly #rows: Rows
  #unclaimed: Unclaimed[] = []
  #cues = new Set<string | undefined>()
  #changed = false
  #progress = 0
  #skipped = 0
  #firstSkipped: string | undefined

  constructor(path: string, bookmark?: Bookmark) {
    this.#path = path
    this.#files = new Map(bookmark?.files ?? [[path, { offset: 0 }]])
    this.#rows = new Rows(bookmark?.memory)
  }

  /** Subagents write only while a process runs. Without `live`, the session's own file tells whether one has. */
  async *read(live = false): AsyncGenerator<Batch> {
    const stats = await fileStats(this.#path)
    if (!stats || (!live && versionOf(stats) === this.#files.get(this.#path)?.version)) return
    this.#unclaimed = await unclaimedFiles(this.#path, (path) => this.#files.has(path))
    this.#cues = new Set(this.#unclaimed.map(({ cue }) => cue))
    this.#claim()
    for (const path of [...this.#files.keys()].slice(1)) yield* this.#readFile(path)
    yield* this.#readFile(this.#path)
    if (!this.#changed) return

    const warning = notice('lines_skipped', { count: this.#skipped, path: this.#path })
    const events = this.#skipped > 0 ? [{ ...warning, key: `skipped:${this.#firstSkipped}` }] : []
    const bookmark: Bookmark = { path: this.#path, files: [...this.#files], memory: this.#rows.memory }
    yield { events, bookmark }
  }

  /** A subagent's events follow the call that started it. */
  async *#readFile(path: string): AsyncGenerator<Batch> {
    const mark = this.#files.get(path)!
    const stats = await fileStats(path)
    if (!stats || versionOf(stats) === mark.version) return
    this.#changed = true
    for await (const lines of readOn(path, stats.size, mark)) {
      let events: PastEvent[] = []
      for (const { row, end } of lines) {
        mark.offset = end
        if (path === this.#path) this.#progress = end / stats.size
        const long = row && hasPreview(row as FileRow)
        // A malformed row is counted below.
        if (long) await expandPreviews(row as FileRow, () => folderOf(this.#path)).catch(() => {})
        const rowEvents = row && this.#rows.read(row as FileRow, mark.parent)
        if (!rowEvents) {
          this.#skipped++
          this.#firstSkipped ??= `${basename(path)}:${end}`
          continue
        }
        const agentId = agentIdOf(row as FileRow)
        const subagents = agentId ? await this.#named(agentId, rowEvents) : []
        if (!agentId) events.push(...rowEvents)
        if (rowEvents.some((event) => event.type === 'tool_call' && (delegates(event) || this.#cues.has(event.id))))
          subagents.push(...this.#claim())
        if (long || subagents.length > 0) {
          yield { events, progress: this.#progress }
          events = []
          for (const subagent of subagents) yield* this.#readFile(subagent)
        }
        // A result follows what its subagent did.
        if (agentId) events.push(...rowEvents)
      }
      if (events.length > 0) yield { events, progress: this.#progress }
    }
    mark.version = versionOf(stats)
  }

  /** Gives each subagent's file whose call is open now to that call. Returns those files. */
  #claim() {
    const claimed: string[] = []
    this.#unclaimed = this.#unclaimed.filter(({ path, cue }) => {
      if (this.#files.has(path)) return false
      const parent = this.#rows.callFor(cue)
      if (parent === undefined) return true
      this.#files.set(path, { offset: 0, parent })
      claimed.push(path)
      return false
    })
    return claimed
  }

  async #named(agentId: string, [result]: PastEvent[]) {
    const path = await fileNamedBy(this.#path, agentId)
    if (result?.type !== 'tool_result' || this.#files.has(path)) return []
    this.#files.set(path, { offset: 0, parent: result.id })
    return [path]
  }
}
