import { effortsFor } from '../../../lib/display/efforts.ts'
import type { Choice, HoldfastError, NewSession } from '../../client/index.ts'
import { isAway, placeAt } from '../fleet/place.ts'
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
  const chosen = server.taskChoices.value
  const place = placeAt(server, chosen.machine)
  const { machine } = place
  const away = isAway(server, place)
  const offline = connection === 'offline' || away
  const recent = place.recentFolders.value
  const agents = place.info.value?.agents ?? []

  /** The answer for these inputs, and never one for earlier ones. It is asked again when the server is back. */
  function useCheck<Value>(load: () => Promise<Value> | undefined, ...inputs: unknown[]) {
    const key = JSON.stringify([machine, inputs])
    const answer = (value?: Value) => ({ key, value })
    // No answer is no reason to hold a task back: the outbox waits for the server.
    const loaded = useLoad(
      () => load()?.then(answer, (error: HoldfastError) => (error.retry ? answer() : Promise.reject(error))),
      [key, live, away],
    )
    const answered = loaded.value?.key === key
    return {
      value: answered ? loaded.value?.value : undefined,
      error: loaded.error,
      reload: loaded.reload,
      pending: !answered && !loaded.error && !offline,
    }
  }

  // Only the server itself says which members are away.
  const info = useCheck(() => Promise.all([...new Set([server, place])].map((each) => each.refreshInfo())))
  const cwd = chosen.cwd ?? recent[0]?.path
  const used = recent.find(({ path }) => path === cwd)
  const last = used ?? recent[0]
  const agent = agents.find(({ name }) => name === (chosen.agent ?? last?.agent)) ?? agents[0]
  const { modes = [], models = [] } = agent?.controls ?? {}
  const inherited = last?.agent === agent?.name ? last : undefined
  const lastMode = find(modes, inherited?.mode)
  const mode = find(modes, chosen.mode) ?? (lastMode?.asks ? lastMode : undefined)
  const model = find(models, chosen.model ?? inherited?.model)
  const efforts = agent ? effortsFor(agent.controls, (model ?? models[0])?.id) : []
  const effort = find(efforts, chosen.effort ?? inherited?.effort)

  const status = useCheck(() => agent && client.agentStatus(agent.name, machine), agent?.name)
  const folder = useCheck(
    () => (cwd && agent ? client.folder({ path: cwd, agent: agent.name, machine }) : undefined),
    cwd,
    agent?.name,
  )
  // Until the server has said, it may be one.
  const git = !!cwd && (folder.value?.git ?? !folder.error)
  const worktree = git && (chosen.worktree ?? used?.worktree ?? false)
  const repository = useCheck(() => (worktree ? client.repository(cwd!, machine) : undefined), cwd, worktree)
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
          machine,
          cwd,
          agent: agent.name,
          mode: mode?.id,
          model: model?.id,
          effort: effort?.id,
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
    const shown = { agent: agent?.name, mode: mode?.id, model: model?.id, effort: effort?.id }
    const kept = recent.some((each) => each.path === path) ? chosen : shown
    server.taskChoices.value = {
      machine,
      cwd: path,
      agent: kept.agent,
      mode: kept.mode,
      model: kept.model,
      effort: kept.effort,
    }
  }

  return {
    chosen,
    place,
    away,
    cwd,
    agents,
    agent,
    modes,
    models,
    mode: mode ?? modes[0],
    model: model ?? models[0],
    efforts,
    effort,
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
