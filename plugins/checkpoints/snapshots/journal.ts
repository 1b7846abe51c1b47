// One small file for each rewind whose outcome the caller has not acknowledged. Its phase is the end of its name, so
// that moving on, and ending, need no room on the disk.
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { syncFolder } from './restore.ts'
import type { RewindOutcome } from './types.ts'

type Phase = 'writing' | 'staging' | 'applying' | RewindOutcome['state']
type Rewind = Omit<RewindOutcome, 'state' | 'unrestored'>

export class Journal {
  readonly #folder: string
  readonly rewind: Rewind
  phase: Phase

  private constructor(folder: string, rewind: Rewind, phase: Phase) {
    this.#folder = folder
    this.rewind = rewind
    this.phase = phase
  }

  static begin(folder: string, rewind: Rewind) {
    const journal = new Journal(folder, rewind, 'writing')
    try {
      writeFileSync(journal.#file, JSON.stringify(rewind), { mode: 0o600, flush: true })
      journal.moveTo('staging')
    } catch (error) {
      journal.remove()
      throw error
    }
    return journal
  }

  /** Drops any that a crash left half written. */
  static all(folder: string): Journal[] {
    return readdirSync(folder).flatMap((name) => {
      const phase = /^rewind-.*\.(\w+)$/.exec(name)?.[1] as Phase | undefined
      if (phase === 'writing') rmSync(join(folder, name))
      if (!phase || phase === 'writing') return []
      return new Journal(folder, JSON.parse(readFileSync(join(folder, name), 'utf8')) as Rewind, phase)
    })
  }

  get #file() {
    return this.#fileIn(this.phase)
  }

  #fileIn = (phase: Phase) => join(this.#folder, `rewind-${this.rewind.after}.${phase}`)

  moveTo(phase: Phase) {
    renameSync(this.#file, this.#fileIn(phase))
    this.phase = phase
    syncFolder(this.#folder)
  }

  remove = () => rmSync(this.#file, { force: true })
}
