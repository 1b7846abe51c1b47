import type { Choice, HoldfastError, NewSession } from '../../client/index.ts'
import type { Server, TaskChoices } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { viewOf } from '../ui/store.ts'

const find = (choices: Choice[], id?: string) => choices.find((choice) => choice.id === id)

/**
 * What the next session will be: what the user chose, or else what its folder last had. All but the checks works from
 * the device's copy, and the checks run whenever the server is in reach.
 */
export function useTask(server: Server) {
  const { client } = server
  const { live, connection } = viewOf(server.sessions)
  const offline = connection === 'offline'
  const chosen = server.taskChoices.value
  const recent = server.recentFolders.value
  const agents = server.info.value?.agents ?? []

  /** The answer for these inputs, and never one for earlier ones. It is asked again when the server is back. */
  function useCheck<Value>(load: () => Promise<Value> | undefined, ...inputs: unknown[]) {
    const key = JSON.stringify(inputs)
    const answer = (value?: Value) => ({ key, value })
    // No answer is no reason to hold a task back: the outbox waits for the server.
    const loaded = useLoad(
      () => load()?.then(answer, (error: HoldfastError) => (error.retry ? answer() : Promise.reject(error))),
      [key, live],
    )
    const answered = loaded.value?.key === key
    return {
      value: answered ? loaded.value?.value : undefined,
      error: loaded.error,
      reload: loaded.reload,
      pending: !answered && !loaded.error && !offline,
    }
  }

  const info = useCheck(() => server.refreshInfo())
  const cwd = chosen.cwd ?? recent[0]?.path
  const used = recent.find(({ path }) => path === cwd)
  const last = used ?? recent[0]
  const agent = agents.find(({ name }) => name === (chosen.agent ?? last?.agent)) ?? agents[0]
  const { modes = [], models = [] } = agent?.controls ?? {}
  const inherited = last?.agent === agent?.name ? last : undefined
  const lastMode = find(modes, inherited?.mode)
  const mode = find(modes, chosen.mode) ?? (lastMode?.asks ? lastMode : undefined)
  const model = find(models, chosen.model ?? inherited?.model)

  const status = useCheck(() => agent && client.agentStatus(agent.name), agent?.name)
  const folder = useCheck(
    () => (cwd && agent ? client.folder({ path: cwd, agent: agent.name }) : undefined),
    cwd,
    agent?.name,
  )
  // Until the server has said, it may be one.
  const git = !!cwd && (folder.value?.git ?? !folder.error)
  const worktree = git && (chosen.worktree ?? used?.worktree ?? false)
  const repository = useCheck(() => (worktree ? client.repository(cwd!) : undefined), cwd, worktree)
  const known = repository.value ?? (cwd ? server.lastWorktrees[cwd] : undefined)
  const base = chosen.base ?? known?.base
  const setup = chosen.setup ?? known?.setup ?? repository.value?.suggestedSetup
  // The server remembers a base that it is given, so the current branch is named only if it was chosen.
  const namedBase = chosen.base ?? (base === repository.value?.current ? undefined : base)

  const trusted = folder.value?.trusted
  const runsSetup = worktree && !!setup
  const needsTrust =
    !!folder.value && (runsSetup ? !trusted : trusted === undefined && !agent?.ownTrust && !agent?.needsNoTrust)
  // A folder that has had a session has been asked about, so a repeat task is not held up.
  const asksTrust = needsTrust && chosen.trust === undefined && !used
  // What is sent is what is shown, so it waits for the answers that could change it.
  const checking = (!used && folder.pending) || (worktree && repository.pending)

  const request: Omit<NewSession, 'id'> | undefined =
    cwd && agent && !asksTrust && !checking && !folder.error
      ? {
          cwd,
          agent: agent.name,
          mode: mode?.id,
          model: model?.id,
          trust: chosen.trust || undefined,
          ...(worktree && { worktree, base: namedBase, branch: chosen.branch?.trim() || undefined, setup }),
        }
      : undefined

  /** The folder is fixed by any choice, so that a session which is started elsewhere meanwhile does not move it. */
  const choose = (change: TaskChoices) =>
    void (server.taskChoices.value = { ...server.taskChoices.value, cwd, ...change })
  /** What the user chose stays. So does what is merely shown, unless the folder has last choices of its own. */
  function chooseFolder(path: string) {
    if (path === cwd) return
    const shown = { agent: agent?.name, mode: mode?.id, model: model?.id }
    const kept = recent.some((each) => each.path === path) ? chosen : shown
    server.taskChoices.value = { cwd: path, agent: kept.agent, mode: kept.mode, model: kept.model }
  }

  return {
    chosen,
    cwd,
    agents,
    agent,
    modes,
    models,
    mode: mode ?? modes[0],
    model: model ?? models[0],
    git,
    worktree,
    base,
    setup,
    info,
    status,
    folder,
    repository,
    needsTrust,
    asksTrust,
    request,
    offline,
    choose,
    chooseFolder,
  }
}

export type Task = ReturnType<typeof useTask>
