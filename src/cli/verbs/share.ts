// Links with which others can watch a session.
import { browserName } from '../../../lib/display/browser.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { utcTime } from '../../../lib/text.ts'
import type { NewShare, Share } from '../../../schemas/shares.ts'
import type { Client } from '../../client/index.ts'
import { note, print, printJson, printTable } from '../output.ts'
import { confirm, interactive } from '../prompts.ts'
import { shortId } from '../text/sessions.ts'
import { dim } from '../text/style.ts'
import type { PrintOptions, Verb } from './run.ts'

interface ShareOptions extends PrintOptions, NewShare {
  list?: boolean
  /** The start of a link's id, or true for all. */
  end?: string | true
  yes?: boolean
}

const WARNING =
  'Anyone with the link can read the whole transcript, past and future, with any secret in a command or its output.'

async function create(client: Client, id: string, { hours, name, yes, json }: ShareOptions) {
  note(WARNING)
  if (interactive() && !yes && !(await confirm('Make the link?'))) throw new Error('Nothing was shared.')
  const made = await client.createShare(id, { hours, name })
  if (json) return printJson(made)
  print(safeLine(made.link))
  note(`It works until ${utcTime(made.expiresAt)}. \`holdfast share ${shortId({ id })} --end\` ends it sooner.`)
  if (made.localOnly) note("It opens only on the server's machine. For others, start the server with --public-url.")
}

async function list(client: Client, id: string, { json }: ShareOptions) {
  const { shares } = await client.shares(id)
  if (json) return printJson({ shares })
  if (shares.length === 0) return note('This session is not shared.')
  const watching = ({ viewers }: Share) =>
    viewers.map(({ userAgent = '', address }) => `${browserName(userAgent)} (${address})`).join(', ')
  printTable<Share>(
    [
      { heading: 'ID', cell: (link) => dim(shortId(link)) },
      { heading: 'FOR', cell: ({ name = '' }) => safeLine(name), wants: 12 },
      { heading: 'UNTIL', cell: ({ expiresAt }) => utcTime(expiresAt) },
      { heading: 'WATCHING', cell: (link) => safeLine(watching(link)) || 'nobody', wants: 30 },
    ],
    shares,
  )
}

async function end(client: Client, id: string, { end: which, json }: ShareOptions) {
  const { shares } = await client.shares(id)
  const ended = shares.filter((link) => which === true || link.name === which || (which && link.id.startsWith(which)))
  if (which !== true && ended.length !== 1)
    throw new Error(`${ended[1] ? 'Several links match' : 'No link matches'} "${which}". --list shows their ids.`)
  for (const link of ended) await client.endShare(id, link.id)
  if (json) printJson({ ended })
  else
    note(
      ended.length === 0 ? 'This session is not shared.' : `Ended ${ended[1] ? `${ended.length} links` : 'the link'}.`,
    )
}

export const share: Verb<ShareOptions> = async (machines, [prefix = ''], options) => {
  const { machine, session } = await machines.find(prefix)
  const action = options.list ? list : options.end === undefined ? create : end
  await machine.use((client) => action(client, session.id, options))
}
