import type { Choice, NewSession } from '../../client/index.ts'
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
    const loaded = useLoad(() => load()?.then((value) => ({ key, value })), [key, live])
    const value = loaded.value?.key === key ? loaded.value.value : undefined
    const error = live && !loaded.loading ? loaded.error : undefined
    return { value, error, reload: loaded.reload, pending: !value && !loaded.error && !offline }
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
  const base = chosen.base ?? repository.value?.base
  const setup = chosen.setup ?? repository.value?.setup ?? repository.value?.suggestedSetup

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
          ...(worktree && { worktree, base, branch: chosen.branch?.trim() || undefined, setup }),
        }
      : undefined

  /** The folder is fixed by any choice, so that a session which is started elsewhere meanwhile does not move it. */
  const choose = (change: TaskChoices) =>
    void (server.taskChoices.value = { ...server.taskChoices.value, cwd, ...change })
  const chooseFolder = (path: string) => {
    const { agent: name, mode: modeId, model: modelId } = chosen
    if (path !== cwd) server.taskChoices.value = { cwd: path, agent: name, mode: modeId, model: modelId }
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
