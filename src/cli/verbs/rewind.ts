import { whyLeftOut } from '../../../lib/display/changes.ts'
import { rewindWarnings } from '../../../lib/display/rewinds.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { oneLine } from '../../../lib/text.ts'
import { MAX_PAGE_BYTES } from '../../../schemas/limits.ts'
import type { Conversation, Item, RewindPreview } from '../../client/index.ts'
import { openLive } from '../history.ts'
import { note, print, printJson } from '../output.ts'
import { confirm, interactive } from '../prompts.ts'
import { rewindSummary } from '../text/items.ts'
import { shortId } from '../text/sessions.ts'
import { red } from '../text/style.ts'
import type { PrintOptions, Verb } from './run.ts'
import { commandNow } from './send.ts'

interface Options extends PrintOptions {
  files?: boolean
  conversation?: boolean
  force?: boolean
  dryRun?: boolean
  yes?: boolean
}

const beginsTurn = (item: Item) => item.kind === 'user_message' && !item.event.steer

async function lastMessage(chat: Conversation) {
  for (;;) {
    const last = chat.view.items.findLast(beginsTurn)
    if (last) return last.pos
    if (!chat.view.truncated) throw new Error('This session has no turn to undo.')
    await chat.loadOlder(MAX_PAGE_BYTES)
  }
}

function positionIn(word: string) {
  if (!/^#?[1-9]\d{0,8}$/.test(word)) throw new Error('Give a position, such as 12. `holdfast transcript` shows them.')
  return Number(word.replace('#', ''))
}

function fileRows({ files, skipped, headMoved, uncovered, problem }: RewindPreview) {
  const conflict = red('  conflict: someone else changed it too')
  return [
    ...files.map((file) => `  ${file.action.padEnd(9)}${safeLine(file.path)}${file.conflict ? conflict : ''}`),
    ...skipped.map(({ path, reason }) => `  ${'leave'.padEnd(9)}${safeLine(path)} (${whyLeftOut(reason)})`),
    problem ? safeLine(problem.message) : files.length === 0 && 'No file would change.',
    ...rewindWarnings({ uncovered, headMoved }),
  ].filter((row) => typeof row === 'string')
}

function heading(chat: Conversation, to: number, parts: string) {
  const event = chat.view.events.findLast(({ pos }) => pos === to)
  const about = event?.type === 'user_message' ? ` “${safeLine(oneLine(event.text, 60))}”` : ''
  return `Back to before #${to}${event?.type === 'rewound' ? ', a rewind' : about}: ${parts}.`
}

export const rewind: Verb<Options> = async (machines, [prefix = '', position], options) => {
  const { json, force, dryRun, yes } = options
  const files = options.files ?? !options.conversation
  const conversation = options.conversation ?? !options.files
  const found = await machines.find(prefix)
  const { machine, session } = found
  const chat = await openLive(found)
  const asked = position === undefined ? await machine.use(() => lastMessage(chat)) : positionIn(position)
  const { seen, ...preview } = await machine.use(() => chat.previewRewind(asked))
  const { to } = preview

  const parts = [files && 'files', conversation && 'conversation'].filter(Boolean).join(' and ')
  if (!json) print([heading(chat, to, parts), ...(files ? fileRows(preview) : [])])
  if (dryRun) return json ? printJson(preview) : undefined
  if (files && !force && preview.files.some(({ conflict }) => conflict))
    throw new Error('Nothing was changed. Add --force to go back anyway, or --conversation to leave the files alone.')
  if (!yes && !(interactive() && (await confirm('Go back?'))))
    throw new Error('Nothing was changed. In a script, add --yes.')

  await commandNow(found, { type: 'rewind', to, files, conversation, force, seen })
  const event = await machine.use(() =>
    chat.until(({ events }) => events.filter((each) => each.type === 'rewound').findLast(({ pos }) => pos > seen)),
  )
  if (json) return printJson(event)
  note(rewindSummary(event))
  const afresh = chat.view.events.find(
    (each) => each.pos > seen && each.type === 'notice' && each.code === 'started_afresh',
  )
  if (afresh?.type === 'notice') note(afresh.text)
  note(`\`holdfast rewind ${shortId(session)} ${event.pos}\` takes this back.`)
}
