import { notice } from '../../../lib/notices.ts'
import { demo } from './definition.ts'
import type { Stage } from './stage.ts'

/** Plays one turn. It returns 'error' if the turn is to end as one. */
type Script = (stage: Stage, message: string) => Promise<'error' | void>

const DENY = { id: 'deny', label: 'Deny', effect: 'deny' } as const

const KEYWORDS = `Put one of these words in a message to see more:

${demo.controls.commands.map(({ name, description }) => `- \`${name}\`: ${description}`).join('\n')}`

const THOUGHT = 'A short tour will do: some Markdown, a command that needs approval, then an edit.'

const INTRODUCTION = `I am a **scripted demo**, not a model: nothing here runs or changes anything. Say that this function has a bug:

\`\`\`js
export function total(prices) {
  return prices.reduce((sum, price) => sum + price)
}
\`\`\`

I would start with the tests. You can answer from any of your devices.`

const todos = (done: number) => ({
  todos: [
    { content: 'Run the tests', activeForm: 'Running the tests' },
    { content: 'Fix the empty cart', activeForm: 'Fixing the empty cart' },
  ].map((todo, index) => ({
    ...todo,
    status: index < done ? 'completed' : index === done ? 'in_progress' : 'pending',
  })),
})

const tour: Script = async (stage) => {
  await stage.say(THOUGHT, { kind: 'thinking' })
  await stage.say(INTRODUCTION)
  stage.call('TodoWrite', todos(0)).finish('The list is updated.')

  const tests = stage.call('Bash', { command: 'npm test', description: 'Run the tests' })
  if (!stage.memory.testsAllowed) {
    const { optionId, message } = await tests.ask('tool', [
      { id: 'allow', label: 'Allow', effect: 'allow_once' },
      { id: 'always', label: 'Always allow Bash(npm test) in this session', effect: 'allow_always' },
      DENY,
    ])
    if (optionId === 'deny') {
      tests.fail(message || 'The user denied this.')
      return stage.say(`You denied it, so I stop here.\n\n${KEYWORDS}`)
    }
    stage.memory.testsAllowed = optionId === 'always'
  }
  tests.finish('ok 1 - adds prices\nnot ok 2 - an empty cart costs nothing\n\n1 of 2 passed (scripted output)')
  await stage.takeSteers()

  stage
    .call('Edit', {
      file_path: 'src/cart.js',
      old_string: '  return prices.reduce((sum, price) => sum + price)',
      new_string: '  return prices.reduce((sum, price) => sum + price, 0)',
    })
    .finish('Scripted: no file was changed.')
  stage.call('TodoWrite', todos(2)).finish('The list is updated.')
  await stage.say(`An empty cart now costs \`0\`. That is the end of the tour.\n\n${KEYWORDS}`)
}

const question: Script = async (stage) => {
  const call = stage.call('AskUserQuestion', {
    questions: [
      {
        question: 'Which database should the shop use?',
        header: 'Database',
        multiSelect: false,
        options: [
          { label: 'SQLite', description: 'One file, nothing to run' },
          { label: 'PostgreSQL', description: 'Shared by several servers' },
        ],
      },
      {
        question: 'Which checks should run on each commit?',
        header: 'Checks',
        multiSelect: true,
        options: [
          { label: 'Tests', description: 'The whole suite' },
          { label: 'Lint', description: 'Style and likely bugs' },
          { label: 'Types', description: 'The compiler' },
        ],
      },
    ],
  })
  const { optionId, answers = {} } = await call.ask('question', [
    { id: 'allow', label: 'Answer', effect: 'allow_once' },
    { ...DENY, label: 'Skip' },
  ])
  if (optionId === 'deny') {
    call.fail('The user skipped the questions.')
    return stage.say('You skipped the questions.')
  }
  const list = Object.entries(answers).map(([asked, reply]) => `- ${asked} ${[reply].flat().join(', ')}`)
  call.finish(list.join('\n'))
  await stage.say(`You answered:\n\n${list.join('\n')}`)
}

const plan: Script = async (stage) => {
  const call = stage.call('ExitPlanMode', {
    plan: '## Fix the empty cart\n\n1. Add a failing test for `total([])`.\n2. Start the sum at `0`.\n3. Run the tests.',
  })
  const { optionId, message } = await call.ask('plan', [
    { id: 'default', label: 'Approve, and ask before edits', effect: 'allow_once' },
    { id: 'acceptEdits', label: 'Approve, and accept edits', effect: 'allow_once' },
    { ...DENY, label: 'Keep planning' },
  ])
  if (optionId === 'deny') {
    call.fail(message || 'The user rejected the plan.')
    return stage.say(message ? `I would plan again, with your feedback: ${message}` : 'I would plan again.')
  }
  stage.memory.mode = optionId
  stage.emit({ type: 'configured', mode: optionId })
  call.finish('The user approved the plan.')
  await stage.say('The plan is approved. A real agent would start on it now.')
}

const subagent: Script = async (stage) => {
  const report = '`total` has one caller, in `src/checkout.js`.'
  const call = stage.call('Agent', {
    description: 'Find callers of total',
    prompt: 'List every caller of total().',
    subagent_type: 'Explore',
  })
  await stage.say('I will search the source.', { parent: call.id })
  stage.call('Grep', { pattern: 'total\\(', path: 'src' }, call.id).finish('src/checkout.js:12: total(prices)')
  await stage.say(report, { parent: call.id })
  call.finish(report)
  await stage.say(`The subagent reports that ${report}`)
}

const SLOW_PARTS = [
  'This reply is slow on purpose, and takes about half a minute. Use the time to be unkind to your connection: close this tab, turn off the network, or lock your phone and put it in your pocket.',
  'The agent does not notice. It talks to the server, and the server keeps the transcript. When you come back you get what you missed, once and in order, down to the sentence that is still being written.',
  'You can also open this session on a second device now. Both screens show the same words. Send a message from either one: it waits in the queue, or joins this turn if you send it as a steer.',
  'Stop works from every device too, and keeps what was written so far. If you have read this far without touching anything, your connection has had an easy day. That is the end of the slow reply.',
]

const slow: Script = async (stage) => {
  for (const part of SLOW_PARTS) {
    await stage.say(part, { msPerWord: 200 })
    await stage.takeSteers()
  }
}

const error: Script = async (stage) => {
  await stage.say('This turn is about to fail, as you asked.')
  stage.emit(notice('demo_error', {}))
  return 'error'
}

const echo: Script = (stage, message) => stage.say(`You said: ${message}`)

const scripts: Record<string, Script> = { echo, question, plan, subagent, slow, error }
const keyword = new RegExp(`\\b(?:${Object.keys(scripts).join('|')})\\b`)

/** The first keyword in the message chooses. */
export const scriptFor = (message: string, mode: string): Script =>
  scripts[keyword.exec(message.toLowerCase())?.[0] ?? ''] ?? (mode === 'plan' ? plan : tour)
