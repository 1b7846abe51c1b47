// oxlint-disable no-control-regex
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { bareEnv, BIN, holdfast } from '../support/server.js'
import { until } from '../support/wait.js'

/** Sets the title and the clipboard, clears the screen, hides text, asks for a reply and reverses what follows. */
export const ESCAPES =
  '\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\x1b[2J\x1b[?1049h\x1b[8m\x1b[6n\x9b2J\x9d0;owned\x9c\x1bPq\x1b\\\r\b\x7f\u202e'
export const CONTROL = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]/

/** The variables for a data folder. A server that a command starts there takes a free port. */
export const variablesFor = (data) => ({ HOLDFAST_DATA: data, HOLDFAST_PORT: '0' })

/** The `holdfast` command for one data folder. */
export function commandFor(data) {
  const env = { ...bareEnv(), ...variablesFor(data) }
  const run = (args, options) => holdfast(args, { env, ...options })
  run.env = env
  run.json = async (args, options) => {
    const { stdout, stderr } = await run([...args, '--json'], options)
    if (!stdout) throw new Error(stderr)
    return JSON.parse(stdout)
  }
  /** For a command that goes on. */
  run.start = (t, args) => {
    const child = spawn(process.execPath, [BIN, ...args], { env })
    const running = { child, stdout: '', stderr: '', exited: once(child, 'close') }
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (running[name] += text))
    running.says = (text) => until(() => (running.stdout + running.stderr).includes(text), text)
    t.teardown(() => child.kill())
    return running
  }
  return run
}

export const QUESTIONS = {
  kind: 'question',
  name: 'AskUserQuestion',
  input: {
    questions: [
      { question: 'Which database?', options: [{ label: 'SQLite' }, { label: 'PostgreSQL' }] },
      { question: 'Which checks?', multiSelect: true, options: [{ label: 'Tests' }, { label: 'Lint' }] },
    ],
  },
}

/** Everything that an agent can say, with `text` in each of its fields. It ends with an open request. */
export const sayEverywhere = (agent, text) =>
  agent.say(
    { type: 'thinking', id: 'think', text },
    {
      type: 'assistant_text',
      id: 'say',
      text: `${text}\n\`\`\`${text}\n${text}\n\`\`\`\n| ${text} |\n|-|\n[${text}](https://x.example/${text})`,
    },
    { type: 'tool_call', id: 'odd', name: text, input: { [text]: text, nested: [{ text }] } },
    { type: 'tool_result', id: 'odd', name: text, output: text },
    {
      type: 'tool_call',
      id: 'edit',
      name: 'Edit',
      input: { file_path: text, old_string: text, new_string: `${text}!` },
    },
    { type: 'tool_result', id: 'edit', name: 'Edit', output: text },
    { type: 'tool_call', id: 'todo', name: 'TodoWrite', input: { todos: [{ content: text, status: text }] } },
    { type: 'tool_result', id: 'todo', name: 'TodoWrite', output: text },
    { type: 'notice', level: 'error', code: 'odd', text },
    { type: 'text_delta', id: 'draft', kind: 'assistant_text', text: `${text}\n${text}` },
    {
      type: 'approval_request',
      id: 'ask',
      kind: 'tool',
      name: 'Bash',
      input: { command: `${text} the-end`, description: text },
      options: [{ id: 'yes', label: text, effect: 'allow_once' }],
    },
  )
