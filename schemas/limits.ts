// Plain numbers with no imports, so that clients and keepers can use them without loading TypeBox.

export const MAX_FRAME_BYTES = 256 * 1024
/** A larger event is stored whole as a blob, and logged shortened. */
export const MAX_EVENT_BYTES = 16 * 1024
/** Up to this size, such an event is sent whole to a reader who asks for that. It still fits an envelope. */
export const MAX_WHOLE_EVENT_BYTES = 128 * 1024
/**
 * One line of an agent's output or session file, and one event made from it. It is the most that a request to a model
 * can hold, and a process can parse and store it within a 256 MB heap.
 */
export const MAX_AGENT_LINE_BYTES = 32 * 1024 * 1024
/** In UTF-16 units. At six bytes of JSON for the worst character, a delta this long still fits a frame. */
export const MAX_DELTA_LENGTH = 32 * 1024
/** Over HTTP. A command that does not fit a frame cannot use the socket. */
export const MAX_COMMAND_BYTES = 4 * 1024 * 1024
export const MAX_UPLOAD_BYTES = 32 * 1024 * 1024
export const MAX_ATTACHMENTS = 20
/** Of a message's attachments, so much goes in the prompt itself. In base64 it fits the 32 MB of one request. */
export const MAX_INLINE_BYTES = 20 * 1024 * 1024
export const MAX_QUEUED_MESSAGES = 100
/** Of one session, while its machine is away. */
export const MAX_WAITING_COMMANDS = 200
export const MAX_QUEUED_CHARACTERS = 8 * 1024 * 1024
export const MAX_PAGE_BYTES = 8 * 1024 * 1024
export const MAX_SEARCH_LENGTH = 256
/** `input` is the most characters that one frame can type or paste. */
export const TERMINAL_LIMITS = { cols: 500, rows: 200, input: 16 * 1024, paste: 1_000_000, scrollback: 5000 }
export const PING_INTERVAL_MS = 20_000

/** Limits that a setting can change. */
export const DEFAULTS = { ringEvents: 5000, ringBytes: 8 * 1024 * 1024, idleSeconds: 15 * 60, maxAgents: 12 }

/** How many characters of a conversation an agent that starts afresh is given. */
export const MAX_RECAP_LENGTH = 100_000
