import { Type, type Static } from '@sinclair/typebox'
import { named, oneOf, optionalCount, optionalFlag, optionalText } from './shapes.ts'
import { Controls } from './controls.ts'
import { LoggedEvent } from './events.ts'
import { FleetSummary } from './fleet.ts'
import { GitProblem } from './git.ts'
import { MAX_PAGE_BYTES } from './limits.ts'
import { Skipped } from './outline.ts'
import { Session } from './session.ts'

export const HttpError = named('HttpError', {
  statusCode: Type.Integer(),
  code: Type.String({ description: 'Stable; for programs' }),
  error: Type.String(),
  message: Type.String({ description: 'The cause and what to do; for people' }),
  retry: optionalFlag('The same request may work later'),
  problem: Type.Optional(GitProblem),
})
export type HttpError = Static<typeof HttpError>

export const IdParams = Type.Object({ id: Type.String() })
export const BlobParams = Type.Object({ id: Type.String(), blob: Type.String() })

export const Health = named('Health', { ok: Type.Boolean() })

export const AgentInfo = named('AgentInfo', {
  name: Type.String(),
  label: Type.String(),
  description: Type.String(),
  controls: Controls,
  imports: optionalFlag('Sessions that it has had outside Holdfast can be listed and imported'),
  handBack: optionalFlag('A session can be continued in a terminal'),
  catchesUp: optionalFlag('Turns that are made in a terminal appear here, and a session can be forked'),
  ownTrust: optionalFlag("It decides by itself whether to load a folder's hooks and settings: `trust` does nothing"),
  needsNoTrust: optionalFlag('It loads nothing from a folder, so there is no need to ask for trust'),
})
export type AgentInfo = Static<typeof AgentInfo>

export const AgentParams = Type.Object({ name: Type.String() })

export const AgentStatus = named('AgentStatus', {
  ready: Type.Boolean({ description: 'Nothing is known that would keep it from answering' }),
  problem: Type.Optional(oneOf(['missing', 'logged_out', 'broken'])),
  message: optionalText('The cause and what to do'),
})
export type AgentStatus = Static<typeof AgentStatus>

export const ServerInfo = named('ServerInfo', {
  machine: Type.String(),
  version: Type.String(),
  publicUrl: Type.Optional(Type.String()),
  agents: Type.Array(AgentInfo),
  sendsLater: optionalFlag('It knows `at` and `replaces` of `send`, which an older server ignores'),
  fleet: Type.Optional(FleetSummary),
})
export type ServerInfo = Static<typeof ServerInfo>

export const NewSession = named('NewSession', {
  id: Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 128,
      description:
        "Made by the client. A retry with it gets the same session. A lower-case UUID becomes the session's id",
    }),
  ),
  agent: Type.String({ maxLength: 200 }),
  cwd: Type.String({ maxLength: 4096, description: "An absolute path on the server's machine, or one from `~`" }),
  mode: Type.Optional(Type.String({ maxLength: 200 })),
  model: Type.Optional(Type.String({ maxLength: 200 })),
  effort: Type.Optional(Type.String({ maxLength: 200 })),
  machine: Type.Optional(Type.String({ maxLength: 200, description: 'In a fleet, the member to run it on' })),
  text: optionalText("The first message. It waits until the worktree is ready. Its id is the request's `id`"),
  title: Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 200,
      description: "In place of the first message's start. It names the branch",
    }),
  ),
  worktree: optionalFlag('Work in a new git worktree and branch'),
  base: Type.Optional(
    Type.String({
      maxLength: 200,
      description:
        'The branch that the worktree starts from, fetched first. By default the one that `cwd` is on, which is fetched only with `text` or `title`',
    }),
  ),
  branch: Type.Optional(
    Type.String({ maxLength: 200, description: "The worktree's new branch. By default it is named after the task" }),
  ),
  setup: Type.Optional(
    Type.String({
      maxLength: 4096,
      description:
        'A shell command to run in the new worktree, if the folder is trusted. It is remembered for the repository, and an empty one is none',
    }),
  ),
  trust: optionalFlag("Whether agents may load this folder's own hooks and settings. Remembered for the folder"),
})
export type NewSession = Static<typeof NewSession>

export const SessionListQuery = Type.Object({
  limit: optionalCount('Sessions per page; 100 by default', 1, 1000),
  cursor: Type.Optional(Type.String({ pattern: '^[01]-\\d{1,15}-\\d{1,15}$', description: 'The `next` of a page' })),
  archived: optionalFlag('List the archived sessions instead'),
  inbox: optionalFlag('Only those that wait for an answer, even if archived, or that work, are pinned or are unread'),
  status: Type.Optional(Session.properties.status),
  folder: Type.Optional(Type.String({ maxLength: 4096, description: 'Only those with this `cwd` or `repository`' })),
  idPrefix: Type.Optional(Type.String({ maxLength: 200, description: 'Only those whose id starts with this' })),
  updatedBefore: optionalCount('Only those whose `updatedAt` is earlier'),
})
export type SessionListQuery = Static<typeof SessionListQuery>

export const DeleteQuery = Type.Object({
  wait: optionalFlag('If false, it answers before the files are wiped. In bulk, wait only with the last session'),
})
export type DeleteQuery = Static<typeof DeleteQuery>

export const MissingSessions = Type.Object(
  { code: Type.String(), message: Type.String() },
  { title: 'MissingSessions', description: "In a fleet: why other machines' sessions may be missing or out of date" },
)

export const SessionList = named('SessionList', {
  sessions: Type.Array(Session, { description: 'Those that wait for an answer first, then the newest first' }),
  next: optionalText('The cursor of the next page, if there is one'),
  missing: Type.Optional(MissingSessions),
})
export type SessionList = Static<typeof SessionList>

export const ListSocketQuery = Type.Object({
  waiting: optionalFlag('Begin with a `session_state` for each of the newest 20 sessions that wait for an answer'),
  requests: optionalFlag('With `waiting`: also send the `open_requests` of those sessions, as far as they are small'),
})

export const AttachQuery = Type.Object({
  after: Type.Optional(
    Type.String({
      pattern: '^\\d{1,15}-\\d{1,15}$',
      description: "`POS-TS` of the newest event of the client's unbroken run",
    }),
  ),
  compress: optionalFlag('Accept permessage-deflate, if it is offered. Only replays are compressed'),
  whole: optionalFlag('Replay shortened events whole where that is cheap. Any that still has `full` must be fetched'),
  tail: optionalCount('Replay about so many bytes of the newest events'),
})
export type AttachQuery = Static<typeof AttachQuery>

export const TranscriptQuery = Type.Object({
  compress: optionalFlag('Use Brotli or gzip, if either is accepted. Every route takes this'),
  whole: optionalFlag('Send shortened events whole where that is cheap, on top of `bytes`'),
  folded: optionalFlag(
    'A page of whole turns without their steps, which leave gaps in `pos`. Its first and last event are sent',
  ),
  before: optionalCount('The page that ends just before this `pos`'),
  after: optionalCount('The page that starts just after this `pos`'),
  all: optionalFlag('The page goes on to that end of the log, whatever `bytes` and `folded` say'),
  bytes: optionalCount(
    'About how large the page is; 256 KB by default. Alone, it asks for the newest page',
    1,
    MAX_PAGE_BYTES,
  ),
})
export type TranscriptQuery = Static<typeof TranscriptQuery>

export const Transcript = named('Transcript', {
  events: Type.Array(LoggedEvent),
  more: optionalFlag('On a page: there are more events in that direction'),
  skipped: Type.Optional(Skipped),
})
export type Transcript = Static<typeof Transcript>

export const BlobInfo = named('BlobInfo', { blob: Type.String(), mime: Type.String(), bytes: Type.Integer() })
export type BlobInfo = Static<typeof BlobInfo>
