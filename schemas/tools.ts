// The tools that clients draw by name. The names and fields are Claude Code's, and other agents' calls are mapped to
// them. An input is whatever a model wrote, so any field can be missing or of another type, and there can be more.
import { Type, type Static, type TProperties } from '@sinclair/typebox'

const tool = <Fields extends TProperties>(description: string, fields: Fields) => Type.Object(fields, { description })
const text = Type.String()
const optional = Type.Optional(text)

const replacement = { old_string: text, new_string: text, replace_all: Type.Optional(Type.Boolean()) }
const edit = { file_path: text, ...replacement }
const subagent = tool('Starts a subagent', { description: text, prompt: text, subagent_type: optional })

export const TOOL_INPUTS = {
  Bash: tool('Runs a command line', { command: text, description: optional }),
  Read: tool('Reads a file', { file_path: text }),
  Write: tool('Writes a whole file', { file_path: text, content: text }),
  Edit: tool('Replaces text in a file', edit),
  MultiEdit: tool('Makes several edits in one file', { file_path: text, edits: Type.Array(Type.Object(replacement)) }),
  Patch: tool('Edits several files', { description: text, edits: Type.Array(Type.Object(edit)) }),
  Glob: tool('Finds files by name', { pattern: text }),
  Grep: tool('Searches in files', { pattern: text }),
  WebFetch: tool('Fetches a page', { url: text }),
  WebSearch: tool('Searches the web', { query: text }),
  Task: subagent,
  Agent: subagent,
  TodoWrite: tool('Replaces the to-do list', { todos: Type.Array(Type.Object({ content: text, status: text })) }),
  TaskCreate: tool('Adds a to-do', { subject: text }),
  TaskUpdate: tool('Changes a to-do', { taskId: text, status: optional }),
  AskUserQuestion: tool('Asks the user', { questions: Type.Array(Type.Unknown()) }),
  ExitPlanMode: tool('Proposes a plan, in Markdown', { plan: text }),
  OpenAddress: tool('Asks the user to open an address', { message: text, url: text }),
  Confirm: tool('Asks the user to confirm', { message: text }),
}

export type ToolName = keyof typeof TOOL_INPUTS
export type ToolInput<Name extends ToolName> = Static<(typeof TOOL_INPUTS)[Name]>
