import type { Controls } from '../../schemas/controls.ts'
import type { RecentFolders } from '../../schemas/machine.ts'
import type { Session } from '../../schemas/session.ts'
import { namesOf, realFolder } from '../../lib/node/folders.ts'
import type { KeyValueStore, Storage } from '../transcript-storage/index.ts'
import type { AgentRunner } from './runner.ts'

/** A worktree counts as the folder that it was made from. */
type AgentInFolder = Pick<Session, 'agent' | 'cwd' | 'repository'>
type Choices = Pick<Session, 'agent' | 'mode' | 'model' | 'effort'> & { worktree?: boolean }

export const NO_CONTROLS: Controls = { steer: false, modes: [], models: [], commands: [] }
const RECENT_FOLDERS = 30

/** What was last stored for a folder, under any of its names. */
async function lastFor<Value>(store: KeyValueStore<Value>, folder: string) {
  const entries = await store.list()
  const [name] = await namesOf(
    folder,
    entries.map(({ key }) => key),
  )
  return entries.find(({ key }) => key === name)?.value
}

/** What is remembered about folders and agents from one session to the next. */
export class Preferences {
  readonly #runner: AgentRunner
  readonly #trust: KeyValueStore<boolean>
  readonly #controls: KeyValueStore<Controls>
  readonly #choices: KeyValueStore<Choices>

  constructor(storage: Storage, runner: AgentRunner) {
    this.#runner = runner
    this.#trust = storage.keyValues('trust')
    this.#controls = storage.keyValues('controls')
    this.#choices = storage.keyValues('folders')
  }

  /** What the user has said here, or else in the agent itself. Undefined if they have not been asked. */
  async trusts({ agent, cwd, repository: folder = cwd }: AgentInFolder): Promise<boolean | undefined> {
    return (
      (await lastFor(this.#trust, folder)) ??
      ((await this.#runner.trusts(agent, await realFolder(folder))) || undefined)
    )
  }

  setTrust(cwd: string, trusted: boolean) {
    return this.#trust.set(cwd, trusted)
  }

  /** What the agent last reported in this folder, or else in any folder, or else what it is known to support. */
  async controls({ agent, cwd, repository: folder = cwd }: AgentInFolder): Promise<Controls> {
    const here = await this.#controls.get(`${agent} ${folder}`)
    if (here) return here
    const known = this.#runner.agents.find(({ name }) => name === agent)?.controls ?? NO_CONTROLS
    // Slash commands can come from the folder itself.
    return { ...((await this.#controls.get(agent)) ?? known), commands: known.commands }
  }

  async setControls({ agent, cwd, repository: folder = cwd }: AgentInFolder, controls: Controls) {
    await Promise.all([this.#controls.set(`${agent} ${folder}`, controls), this.#controls.set(agent, controls)])
  }

  rememberChoices({ cwd, repository, agent, mode, model, effort }: AgentInFolder & Choices) {
    return this.#choices.set(repository ?? cwd, { agent, mode, model, effort, worktree: repository ? true : undefined })
  }

  async lastChoices(folder: string) {
    const choices = await lastFor(this.#choices, folder)
    return choices && this.carriedOver(folder, choices)
  }

  async recentFolders(): Promise<RecentFolders> {
    const recent = await this.#choices.list(RECENT_FOLDERS)
    const folders = await Promise.all(
      recent.map(async ({ key, value }) => ({ path: await realFolder(key), ...(await this.carriedOver(key, value)) })),
    )
    return { folders: folders.filter(({ path }, index) => folders.findIndex((each) => each.path === path) === index) }
  }

  /** The choices that a new session in this folder inherits. A mode that may never ask has to be chosen anew. */
  async carriedOver(cwd: string, { agent, mode, model, effort, worktree }: Choices): Promise<Choices> {
    const { modes } = await this.controls({ agent, cwd })
    return {
      agent,
      mode: modes.find(({ id, asks }) => id === mode && asks)?.id,
      model,
      ...(effort && { effort }),
      ...(worktree && { worktree }),
    }
  }
}
