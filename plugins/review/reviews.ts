import { join } from 'node:path'
import pLimit, { type LimitFunction } from 'p-limit'
import type { VersionQuery } from '../../schemas/files.ts'
import type { ChangedFile, ChangeListQuery, Changes, ChangesQuery, DiffQuery, FileDiff } from '../../schemas/review.ts'
import type { Session } from '../../schemas/session.ts'
import { defaultBase } from '../../lib/node/git-actions/repository.ts'
import { isWithin } from '../../lib/node/paths.ts'
import { shownPath } from '../../lib/node/raw-path.ts'
import { Refusal } from '../../lib/refusal.ts'
import type { Checkpoints } from '../checkpoints/index.ts'
import { compare, type WantedDiffs } from './compare.ts'
import { betweenCheckpoints, type Span } from './from-checkpoints.ts'
import { readOldStart, sinceCommit } from './from-git.ts'
import { MAX_DIFF_LINES, MAX_NAMED_PATHS } from './limits.ts'
import { withoutMerged } from './merges.ts'
import { Repository } from './repository.ts'
import type { Scratch } from './scratch.ts'
import { loadPairs, type Candidates } from './versions.ts'

/** One view's candidates. A folder outside git has no `repository`. */
interface View {
  candidates: Candidates
  repository?: Repository
  exact?: false
  problem?: Refusal
  base?: string
}

function outsideGit(error: unknown) {
  if (error instanceof Refusal) return undefined
  throw error
}

const PAGE = { files: 100, bytes: 4 * 1024 * 1024 }

/** The files from `path` on whose diffs fit one answer. One that was only summarised is left to be asked for alone. */
function pageFrom(files: ChangedFile[], path: string) {
  const start = files.findIndex((file) => file.path === path)
  const page: ChangedFile[] = []
  let [lines, bytes] = [0, 0]
  for (const file of start < 0 ? [] : files.slice(start, start + PAGE.files)) {
    if (file.omitted && file.omitted !== 'binary') continue
    lines += file.added + file.removed
    bytes += (file.bytes ?? 0) + (file.bytesBefore ?? 0)
    if (page.length > 0 && (lines > MAX_DIFF_LINES || bytes > PAGE.bytes)) break
    page.push(file)
  }
  return page
}

/** Picks where each view of the changes comes from, and compares. */
export class Reviews {
  readonly #scratch: Scratch
  readonly #checkpoints: Checkpoints
  /** Comparisons run one at a time, which bounds their memory. */
  readonly #serially = pLimit(1)
  /** A turn's end waits for its count, so counts do not queue behind those. */
  readonly #counting = pLimit(2)

  constructor(scratch: Scratch, checkpoints: Checkpoints) {
    this.#scratch = scratch
    this.#checkpoints = checkpoints
  }

  async changes(session: Session, { diffsFrom, ...query }: ChangeListQuery): Promise<Changes> {
    const view = await this.#view(session, query)
    const wanted = diffsFrom ? { pick: (all: ChangedFile[]) => pageFrom(all, diffsFrom) } : undefined
    const { files, more, merged, diffs } = await this.#compare(view, wanted)
    const { candidates, repository, exact = true, base, problem } = view
    const elsewhere = query.scope === 'uncommitted' || base ? [] : await this.#worktreesOutside(repository)
    const leftOut = [...elsewhere, ...candidates.leftOut]
    return {
      files,
      diffs: wanted && diffs,
      more,
      exact,
      base,
      problem: problem && { code: problem.code, message: problem.message },
      merged: merged || undefined,
      leftOut: leftOut.length > 0 ? leftOut.slice(0, MAX_NAMED_PATHS) : undefined,
      moreLeftOut: leftOut.length > MAX_NAMED_PATHS ? leftOut.length - MAX_NAMED_PATHS : undefined,
    }
  }

  async diff(session: Session, query: DiffQuery): Promise<FileDiff> {
    const only = pathsIn(query)
    const pick = (files: ChangedFile[]) => files.filter(({ path }) => path === query.path)
    const { diffs } = await this.#compare(await this.#view(session, query, only), { only, pick, text: query.text })
    if (diffs[0]) return diffs[0]
    throw new Refusal(404, 'file_unchanged', `${query.path} is not among these changes.`)
  }

  async version(session: Session, query: VersionQuery): Promise<Buffer> {
    const { candidates } = await this.#view(session, query, [query.path])
    const { pairs } = await this.#serially(() => loadPairs(candidates, [query.path]))
    const { content, omitted } = pairs[0]?.[query.side] ?? {}
    if (content) return content
    if (omitted === 'too_large') throw new Refusal(413, 'too_large', 'This version is too large to show.')
    throw new Refusal(404, 'file_unchanged', `These changes have no such version of ${query.path}.`)
  }

  /** The totals of the list that a turn's Changes would show. */
  count = (span: Span) => this.#totals(span, this.#counting)

  /** As `count`, for a span of many turns, which nothing waits for. */
  total = (span: Span) => this.#totals(span, this.#serially)

  async #totals(span: Span, queue: LimitFunction) {
    const { files, more } = await this.#compare(await this.#fromCheckpoints(span, true), undefined, queue)
    const sum = (field: 'added' | 'removed') => files.reduce((all, file) => all + file[field], 0)
    return { files: files.length + more, added: sum('added'), removed: sum('removed') }
  }

  #compare({ candidates, repository }: View, wanted?: WantedDiffs & { only?: string[] }, queue = this.#serially) {
    return queue(async () => {
      const { pairs, more } = await loadPairs(candidates, wanted?.only)
      const { from, to, merging } = candidates.heads ?? {}
      const moved = repository && pairs.length > 0 && (from !== to || merging)
      // If git cannot say where the commits came from, everything stays listed.
      const own =
        (moved && (await withoutMerged(pairs, candidates.heads, repository, this.#scratch).catch(outsideGit))) || pairs
      return { more, merged: pairs.length - own.length, ...(await compare(own, this.#scratch, wanted)) }
    })
  }

  async #view(session: Session, { turn, scope }: ChangesQuery, only?: string[]): Promise<View> {
    if (turn !== undefined && scope) throw new Refusal(400, 'invalid_request', 'Give either `turn` or `scope`.')
    if (turn !== undefined || scope === 'last_turn') {
      return this.#fromCheckpoints(await this.#checkpoints.turn(session, turn), Boolean(only))
    }
    if (!scope) return this.#wholeSession(session, only)
    const repository = await this.#open(session.cwd)
    const base = scope === 'base' ? (session.base ?? (await defaultBase(session.cwd, this.#scratch.env))) : undefined
    const commit = async (head?: string) => (base && head ? repository.forkPoint(head, base) : head)
    return { candidates: await sinceCommit(repository, { commit }, only), base }
  }

  async #wholeSession(session: Session, only?: string[]): Promise<View> {
    const { id, cwd, createdAt: began } = session
    const old = await readOldStart(join(this.#scratch.folder, id))
    let whyNone: Refusal | undefined
    try {
      const before = old ? undefined : await this.#checkpoints.start(session)
      if (before) return await this.#fromCheckpoints({ before }, Boolean(only))
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      whyNone = error
    }
    const repository = await this.#open(cwd).catch((error: unknown) => {
      throw whyNone ?? error
    })
    const commit = (head?: string) => (old ? old.head : head && repository.commitBefore(began, head))
    const candidates = await sinceCommit(repository, { commit, copies: old?.copies, began }, only)
    return { candidates, repository, exact: old ? undefined : false, problem: whyNone }
  }

  async #fromCheckpoints(span: Span, brief: boolean): Promise<View> {
    const { candidates, folder } = await betweenCheckpoints(this.#checkpoints.snapshots, span, this.#scratch.env, brief)
    const { heads } = candidates
    const needsGit = heads?.to && (!brief || !span.after || heads.from !== heads.to)
    const repository = needsGit ? await this.#open(folder).catch(outsideGit) : undefined
    if (heads && !span.after) heads.merging = await repository?.merging()
    return { candidates, repository }
  }

  /** Claude Code makes its worktrees at the top of the main checkout, which a session's folder may not hold. */
  async #worktreesOutside(repository?: Repository) {
    const folders = (await repository?.worktrees().catch(outsideGit)) ?? []
    const root = shownPath(repository?.root ?? '')
    return folders
      .filter((path) => path.includes('/.claude/worktrees/') && !isWithin(root, path) && !isWithin(path, root))
      .map((path) => ({ path, reason: 'worktree' }))
  }

  #open = (cwd: string) => Repository.open(cwd, this.#scratch.env)
}

const pathsIn = ({ path, from }: DiffQuery) => [path, from ?? path]
