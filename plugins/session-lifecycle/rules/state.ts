import type { AgentCommand, AgentEvent } from '../../../schemas/agent.ts'
import type { Attachment } from '../../../schemas/events.ts'
import type { Session } from '../../../schemas/session.ts'
import type { OpenApproval } from '../../approval-stamping/index.ts'
import type { Draft } from '../../../lib/drafts.ts'
import { pinsOf } from '../../../lib/pins.ts'
import { isSlashCommand } from '../../../lib/text.ts'

/** A message that the agent has not read. Its text is in the log, at `pos`. */
export interface Unread {
  id: string
  pos: number
}

export interface Queued extends Unread {
  /** It should join the running turn. */
  steer: boolean
  /** `handed` is a steer that the agent will either take or return. */
  stage: 'waiting' | 'held' | 'handed'
  /** It was sent for later. Only `releaseDue` removes this, and until then it neither runs nor holds up another. */
  at?: number
  /** On an edit: the `pos` of its first version. */
  place?: number
}

/** An item of the agent's to-do list. It has a `callId` until the call that makes it has given it an `id`. */
export interface Todo {
  id?: string
  callId?: string
  done: boolean
}

/** A command for the agent. A prompt's text is filled in when it is sent. */
export type PendingAgentCommand = Exclude<AgentCommand, { type: 'prompt' }> | { type: 'prompt'; messageId: string }

export type AgentExit = Omit<Extract<AgentEvent, { type: 'exited' }>, 'type'>

/**
 * Everything that is open in a session. It is stored with each commit, so a restarted server goes on from exactly
 * where the log ends. It is part of the stored format.
 */
export interface OpenWork {
  turn?: {
    /** Where it began. */
    since: number
    /** The message that began it, unless the agent began it by itself. */
    messageId?: string
    /** The message that began it, until the agent takes it, and how many agents have been started for it. */
    prompt?: Unread & {
      tries: number
      returned?: true
      /** Extensions hold it back, so it has no order yet. */
      held?: true
      /** Meanwhile, the agent is in a turn that it began by itself. */
      agentBusy?: true
    }
  }
  /** Stop was pressed, and the agent has yet to let go. */
  stopping?: true
  /** One that is `own` is an extension's, not the agent's. */
  approvals: (OpenApproval & { background?: boolean; own?: true })[]
  queue: Queued[]
  todos?: Todo[]
  /** What the agent has yet to be handed, in order. */
  orders: { id: string; order: PendingAgentCommand }[]
  /** The agent's id for a conversation that this one branches from, until the agent gives it one of its own. */
  forkOf?: string
  /** Why the session could not be made as it was asked for. It is there only to say so, and runs no agent. */
  startRefused?: string
  /** What the agent must be told with its next message. It is kept until a turn that had it ends without an error. */
  briefing?: { text: string; told?: true }
  /** What other plugins keep with the session, by their names. The lifecycle does not look inside. */
  extensions?: Record<string, unknown>
  /** The running agent, and the number of its last output that is stored. A `retired` one remembers abandoned turns. */
  agent?: { id: string; seq: number; ready?: true; retired?: true; canSteer?: boolean; exit?: AgentExit }
}

export interface Message {
  id: string
  text: string
  attachments?: Attachment[]
  by?: string
  /** The rest of its text could not be read back, so it must not go to an agent. */
  cut?: true
}

/** A draft, with what it takes to catch up a client that has an earlier version of it. */
export interface LiveDraft extends Draft {
  /** Shared by all versions of one draft, so that an earlier version shows that it was taken back. */
  life: { dropped: boolean }
  /** Versions with the same life and count have only grown from one another. */
  resets: number
}

/** A session at one moment. It is never changed in place, so a reader can keep one as a snapshot. */
export interface State {
  readonly session: Session
  readonly work: OpenWork
  readonly drafts: LiveDraft[]
  /** The whole of every unread message. */
  readonly messages: ReadonlyMap<string, Message>
}

/** Source keys by which the lifecycle later tells "too late" from "never heard of". */
export const keyOf = (what: 'taken' | 'cancelled' | 'held' | 'approval', id: string) => `holdfast:${what}:${id}`

export const unreadIn = (work: OpenWork): Unread[] =>
  work.turn?.prompt ? [work.turn.prompt, ...work.queue] : work.queue

/** The order that will hand this message to the agent, if that is still to happen. */
export const promptOrder = (work: OpenWork, id: string) =>
  work.orders.find(({ order }) => order.type === 'prompt' && order.messageId === id)

/** The briefing that goes with this message. An agent runs a slash command without its model, so that gets none. */
export const briefingFor = ({ turn, briefing }: OpenWork, message?: Message) =>
  message && turn?.messageId === message.id && !isSlashCommand(message.text) ? briefing : undefined

export const isRunning = (work: OpenWork) => !!work.turn || work.queue.some((item) => item.stage === 'handed')

/** Nothing would be lost if the agent were to exit now. */
export const isQuiet = ({ work, session }: Pick<State, 'session' | 'work'>) =>
  !isRunning(work) && !session.background && !session.continuing && work.approvals.length + work.orders.length === 0

/** What storage keeps. It is `active` if the next server has an agent, a turn, a message for later or a history being read to pick up. */
export const recordOf = (session: Session, work: OpenWork) => ({
  session,
  work,
  pins: pinsOf(work),
  active:
    !!work.agent || !!work.turn || !!session.nextSendAt || !!session.openInTerminal || session.importing !== undefined,
})

/** What other plugins may know of a state. */
export const viewOf = ({ session, work }: Pick<State, 'session' | 'work'>) => ({
  session,
  hasAgent: !!work.agent,
  quiet: isQuiet({ session, work }),
  /** Where the running turn began. */
  turnSince: work.turn?.since,
  /** The turn's message waits for `beforePrompt`. */
  promptHeld: !!work.turn?.prompt?.held,
  forkOf: work.forkOf,
  startRefused: work.startRefused,
  briefing: work.briefing?.text,
  extensions: work.extensions,
})
export type SessionView = Readonly<ReturnType<typeof viewOf>>

function statusOf(work: OpenWork): Session['status'] {
  if (work.stopping) return 'stopping'
  if (work.approvals.length > 0) return 'waiting'
  if (!isRunning(work)) return 'idle'
  return work.agent?.ready ? 'working' : 'starting'
}

export const isScheduled = (item: Queued): item is Queued & { at: number } => item.at !== undefined

/** The messages that will go by themselves at their time, the earliest first. */
export const scheduledIn = ({ queue }: OpenWork) =>
  queue
    .filter(isScheduled)
    .filter(({ stage }) => stage === 'waiting')
    .sort((a, b) => a.at - b.at)

export function runStateOf(work: OpenWork) {
  const scheduled = scheduledIn(work)
  return {
    running: isRunning(work),
    status: statusOf(work),
    queueHeld: work.queue.some((item) => item.stage === 'held'),
    nextSendAt: scheduled[0]?.at,
    scheduled: scheduled[0] && scheduled.map(({ pos }) => pos),
  }
}

export const differsBeyondHead = (a: Session, b: Session) =>
  JSON.stringify({ ...a, head: 0 }) !== JSON.stringify({ ...b, head: 0 })
