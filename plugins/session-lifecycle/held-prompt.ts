import { setTimeout as sleep } from 'node:timers/promises'
import { asRefusal, isSessionGone, type Refusal } from '../../lib/refusal.ts'
import type { Context } from './context.ts'
import type { SessionEdit, SessionHandle } from './extension.ts'
import type { Change } from './rules/change.ts'
import { releasePrompt } from './rules/turns.ts'
import { RETRY_MS } from './running-agent.ts'

interface Owner extends SessionHandle {
  change<Result>(rule: (change: Change) => Result | Promise<Result>): Promise<Result>
  showProblem(refusal: Refusal | undefined): void
}

/** Waits for every extension's `beforePrompt`, and then lets the message at `pos` go to the agent. */
export class HeldPrompt {
  readonly pos: number
  readonly #controller = new AbortController()

  constructor(context: Context, owner: Owner, pos: number) {
    this.pos = pos
    void this.#run(context, owner)
  }

  abort() {
    this.#controller.abort()
  }

  async #run(context: Context, owner: Owner) {
    const { signal } = this.#controller
    const edits: ((edit: SessionEdit) => void)[] = []
    for (const extension of context.extensions) {
      try {
        const edit = signal.aborted ? undefined : await extension.beforePrompt?.(owner, signal)
        if (edit) edits.push(edit)
      } catch (error) {
        if (!signal.aborted) context.log.error(error, 'A message could not be prepared for')
      }
    }

    const release = (change: Change) => {
      if (change.work.turn?.prompt?.pos !== this.pos) return
      for (const edit of edits) edit(change)
      releasePrompt(change)
    }
    // After a Stop that could not be stored, this goes on until a change has stored it.
    while (!context.closing) {
      try {
        return await owner.change(release)
      } catch (error) {
        if (isSessionGone(error)) return
        owner.showProblem(asRefusal(error, context.log))
        await sleep(RETRY_MS)
      }
    }
  }
}
