// What the rest of the server knows of storage. `StorageReader` is all that replay, search and export need, so another
// database can serve them by implementing that alone. `Storage` adds what only a session's own machine does.
import type { Device } from '../../schemas/access.ts'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { Ack } from '../../schemas/frames.ts'
import type { DiskUse, PendingWipe } from '../../schemas/housekeeping.ts'
import type { BlobInfo, SessionList, SessionListQuery } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import type { BlobReader, Entry, LogReader } from './log-reader.ts'
import type { RingCaps } from './ring.ts'

export interface StorageReader {
  log: LogReader
  sessions: SessionReader
  blobs: BlobReader
}

export interface Storage extends StorageReader {
  /** Resolves, once the commit is durable, with its events as they were logged. */
  commit(change: Commit): Promise<Entry[]>
  log: LogReader & LogLookups
  sessions: SessionReader & SessionLookups
  blobs: BlobReader & BlobWriter
  /** The most that an attach replays. */
  ring: RingCaps
  eraser: SessionEraser
  devices: DeviceStore
  keyValues<Value>(topic: string): KeyValueStore<Value>
  /** Where a session's agent may keep files. */
  agentFolder(session: string): string
  /** Changes the stored name and that in its sessions together. Call it before any session is loaded. */
  renameMachine(from: string, to: string): Promise<void>
  diskUse: () => Promise<Required<DiskUse>>
  /** Disk space that is set aside. */
  reserve: {
    /** Runs a write, and repeats it with more of that while the disk is full. */
    spend<Result>(write: () => Result): Result
    /** Frees some of it, if that is the cure for this error and any is left. */
    release(error: unknown): boolean
  }
  close: () => void
}

/** A session as of its newest commit. */
export interface SessionRecord<Work = unknown> {
  session: Session
  /** The events to replay however old they are, ascending. */
  pins: number[]
  /** It has something to pick up when the server starts. */
  active: boolean
  /** The writer's own state. Storage does not look inside. */
  work: Work
}

/** How far a session's log has come. */
export interface LogMark {
  id: string
  /** Larger for a session that was made later, and never given out again. */
  serial: number
  head: number
  bytes: number
}

export interface SessionReader {
  /** Rejects with `session_not_found`. */
  get<Work>(id: string): Promise<SessionRecord<Work>>
  /** With `folders`, only those whose `cwd` or `repository` is one of them. */
  list(query: Omit<SessionListQuery, 'folder'> & { folders?: string[] }): Promise<SessionList>
  /** Rejects with `session_not_found`. */
  mark(id: string): Promise<LogMark>
  /** Of every session, as of one moment, the newest first. */
  marks(): Promise<LogMark[]>
  /** Of every session, the newest first. */
  titles(): Promise<{ id: string; serial: number; title: string; updatedAt: number }[]>
}

export interface SessionLookups {
  /** Where every session works, archived ones too. */
  folders(): Promise<Pick<Session, 'id' | 'cwd' | 'repository'>[]>
  /** Every `cwd` and `repository`, each once. */
  folderNames(): Promise<string[]>
  /** Sets aside so many serials, for other machines' sessions. Resolves with the first. */
  reserveSerials(count: number): Promise<number>
  active(machine: string): Promise<string[]>
  /** Every id that its agent has known the session by. */
  agentIds(id: string): Promise<string[]>
  /** The session that an agent has ever known by this id. */
  knownAs(agent: string, agentSessionId: string): Promise<string | undefined>
}

/** Names something that the log has, so that it is not logged twice. */
export interface SourceKey {
  key: string
  /** Only for an agent's own id of a message: the position of that message's event. Format 1 recorded none. */
  pos?: number
}

/** Everything in it is stored together or not at all. A session's commits must come one at a time. */
export interface Commit extends SessionRecord {
  /** Whole, and numbered on from the log's head. */
  events: LoggedEvent[]
  /** Fields to add to events that are already in the log. */
  amendments?: { pos: number; fields: object }[]
  keys?: SourceKey[]
  /** Ids that the agent has given the session. */
  agentIds?: string[]
  receipt?: Ack
  /** It is part of a Stop, so on a full disk it may use the room that was set aside. */
  urgent?: boolean
}

export interface LogLookups {
  /** The ack that a command with this id has had. */
  receipt(id: string, commandId: string): Promise<Ack | undefined>
  /** Which of these source keys the log already has. */
  known(id: string, keys: string[]): Promise<Set<string>>
  /** All of its source keys, each with its position if it has one. */
  sourceKeys(id: string): Promise<Map<string, number | undefined>>
  /** Frees the memory that is held for the session's replays. */
  release(id: string): void
}

export type BlobContent = Uint8Array | AsyncIterable<Uint8Array>

export interface BlobWriter {
  /** `urgent` is as for a commit. It needs content that can be read twice. */
  put(session: string, content: BlobContent, mime: string, options?: { urgent?: boolean }): Promise<BlobInfo>
  /** Nothing for a blob that cannot be had, as when its file is gone. */
  info(session: string, blob: string): Promise<BlobInfo | undefined>
  list(session: string): Promise<BlobInfo[]>
  /** Calls `listener` whenever `put` has stored one. */
  watch(listener: (session: string, blob: BlobInfo) => void): void
  /** The path of a local file with the blob's content, for an agent's keeper to copy. It is absent if the blob is lost. */
  lend(session: string, blob: string): string
}

/** Wipes what one place has of a session. It is called until it has worked, after a restart too. */
export type Wipe = (serial: number, id: string) => Promise<unknown>

export interface SessionEraser {
  /** For whoever keeps a session's files, or a copy of what it says. */
  include(wipe: Wipe): void
  /** The session is gone at once. Its text stays on the disk until `wipe`. */
  remove(id: string): Promise<void>
  /** Resolves with whether every removed session is wiped. It never rejects: what has to wait is retried by itself. */
  wipe(): Promise<boolean>
  /** Why a removed session is not wiped yet, or nothing if it is. */
  pending(id: string): Promise<PendingWipe | undefined>
  /** Refuses an id for a new session while a wipe could still remove files under that name. */
  checkFree(id: string): Promise<void>
}

export interface DeviceStore {
  add(device: Device, tokenHash: string): Promise<void>
  withToken(tokenHash: string): Promise<Device | undefined>
  /** Oldest first. */
  list(): Promise<Device[]>
  /** For copying them to a fleet's other members. */
  all(): Promise<{ device: Device; tokenHash: string }[]>
  /** The ids of all that were ever removed. */
  revoked(): Promise<string[]>
  /** Gives nothing if there is no such device. */
  update(id: string, fields: Partial<Pick<Device, 'name' | 'lastUsedAt'>>): Promise<Device | undefined>
  remove(id: string): Promise<boolean>
}

/** Small values on one topic that belong to no session, such as which folders are trusted. */
export interface KeyValueStore<Value> {
  get(key: string): Promise<Value | undefined>
  set(key: string, value: Value): Promise<unknown>
  delete(key: string): Promise<unknown>
  /** Reads and writes in one step, also between processes. `undefined` deletes. Resolves with the value before. */
  update(key: string, change: (value: Value | undefined) => Value | undefined): Promise<Value | undefined>
  /** Those written last come first. With `since`, only those written at that time or later. */
  list(limit?: number, since?: number): Promise<{ key: string; value: Value }[]>
}
