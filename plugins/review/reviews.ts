import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import type { Changes, DiffQuery, FileDiff } from '../../schemas/review.ts'
import type { Session } from '../../schemas/session.ts'
import { Refusal } from '../../lib/refusal.ts'
import { namesIn } from '../../lib/node/paths.ts'
import { compare } from './compare.ts'
import { Repository } from './repository.ts'
import { changedPairs, hasStart, recordStart } from './versions.ts'

/** Each session's starting point, in a folder of its own under `folder`, and what has changed since. */
export class Reviews {
  readonly #folder: string
  readonly #env: NodeJS.ProcessEnv
  readonly #recording = new Map<string, Promise<unknown>>()
  /** Comparisons run one at a time, which bounds their memory. */
  readonly #serially = pLimit(1)

  constructor(folder: string, env: NodeJS.ProcessEnv) {
    this.#folder = folder
    this.#env = env
  }

  /** A start that cannot be recorded stops nothing: the changes then say why, or that they are not exact. */
  record({ id, cwd }: Session) {
    const recording = this.forget(id)
      .then(async () => recordStart(await Repository.open(cwd, this.#env), join(this.#folder, id)))
      .catch(() => this.#remove(id))
      .catch(() => {})
      .finally(() => this.#recording.delete(id))
    this.#recording.set(id, recording)
  }

  recording = (id: string) => this.#recording.get(id)

  async forget(id: string) {
    await this.recording(id)
    await this.#remove(id)
  }

  #remove = (name: string) => rm(join(this.#folder, name), { recursive: true, force: true })

  /** Removes what a killed server, or a creation that failed, has left behind. */
  async sweep(exists: (id: string) => Promise<boolean>) {
    for (const name of await namesIn(this.#folder)) {
      if (!hasStart(join(this.#folder, name)) || !(await exists(name))) await this.forget(name)
    }
  }

  async changes(session: Session): Promise<Changes> {
    const { files, more, exact } = await this.#compare(session)
    return { files, more, exact }
  }

  async diff(session: Session, query: DiffQuery): Promise<FileDiff> {
    const { diff } = await this.#compare(session, query)
    if (diff) return diff
    throw new Refusal(404, 'file_unchanged', `${query.path} has not changed since the session began.`)
  }

  async #compare({ id, cwd, createdAt }: Session, one?: DiffQuery) {
    await this.recording(id)
    return this.#serially(async () => {
      const repository = await Repository.open(cwd, this.#env)
      const only = one && [one.path, one.from ?? one.path]
      const { pairs, ...rest } = await changedPairs(repository, join(this.#folder, id), createdAt, only)
      return { ...rest, ...(await compare(pairs, this.#folder, this.#env, one?.path)) }
    })
  }
}
