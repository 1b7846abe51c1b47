// This device's logins, and the devices of a server.
import { hostname } from 'node:os'
import { safeLine } from '../../../lib/safe-text.ts'
import { isLoopback } from '../../../schemas/transport.ts'
import { Client, pair, type Device, type HoldfastError } from '../../client/index.ts'
import type { Login, Machine } from '../machines/machine.ts'
import { loginKey, type Machines } from '../machines/machines.ts'
import { transport } from '../machines/transport.ts'
import { note, printJson, printTable } from '../output.ts'
import { ask, confirm } from '../prompts.ts'
import { since } from '../text/age.ts'
import { shortId } from '../text/sessions.ts'
import { dim } from '../text/style.ts'
import type { PrintOptions, Verb } from './run.ts'

interface LoginOptions extends PrintOptions {
  code?: string
  name?: string
}

/** A server's address, or the whole link that `holdfast pair` prints. */
function parseLink(link: string) {
  const url = /^https?:\/\//i.test(link) && URL.canParse(link) ? new URL(link) : undefined
  if (!url) throw new Error(`"${link}" is no server's address. Give one such as https://example.com/holdfast.`)
  return {
    url: url.origin + url.pathname.replace(/\/+$/, ''),
    auth: url.username ? decodeURIComponent(`${url.username}:${url.password}`) : undefined,
    code: new URLSearchParams(url.hash.slice(1)).get('pair') ?? undefined,
  }
}

function isTaken({ local, remote }: Machines, name: string, url: string) {
  const others = [local, ...remote].filter(({ login }) => login?.url !== url)
  return ['local', ...others.map((machine) => machine.name.toLowerCase())].includes(name.toLowerCase())
}

export const login: Verb<LoginOptions> = async (machines, [link = ''], options) => {
  const { url, auth, code: linked } = parseLink(link)
  if (options.name && isTaken(machines, options.name, url))
    throw new Error(`Another machine is called "${options.name}". Choose another --name.`)
  const code = options.code ?? linked ?? (await ask('Run `holdfast pair` on that machine, and type its code:'))
  if (!code) throw new Error('It takes a code: run `holdfast pair` on that machine, and pass its link, or --code.')
  let failure: Error | undefined
  const server = { url, ...transport(auth, (result) => (failure = result)) }
  const { token } = await pair({ ...server, code, name: `Terminal on ${hostname()}`.slice(0, 64) }).catch(
    (error: HoldfastError) => {
      if (error.status === 401)
        throw new Error(`${error.message} If it asks for a password, put user:password@ in the URL.`)
      throw new Error(failure ? `${error.message} (${failure.message.trim()})` : error.message)
    },
  )

  const client = new Client({ ...server, token })
  const { machine } = await client.server().finally(() => client.close())
  const earlier = machines.remote.find((each) => each.login?.url === url)
  let usual = machine
  for (let number = 2; isTaken(machines, usual, url); number++) usual = `${machine}-${number}`
  const name = options.name ?? earlier?.name ?? usual
  await machines.store.set(loginKey(url), { name, url, token, auth } satisfies Login)
  // The outbox stays, for the new token to send.
  await earlier?.client.revokeDevice('current').catch(() => {})
  if (options.json) return printJson({ name, url })
  note(`Logged in to ${name}. Its sessions are now in \`holdfast list\`.`)
  if (url.startsWith('http:') && !isLoopback(new URL(url).hostname))
    note('That address is not encrypted. Use it only on a network that you trust.')
}

export const logout: Verb<{ yes?: boolean }> = async (machines, [name], { yes }) => {
  const { remote } = machines
  const machine = name === undefined ? (remote.length === 1 ? remote[0] : undefined) : machines.named(name)
  if (!machine?.login) {
    if (remote.length === 0) throw new Error('This device is logged in to no server. Its own needs no login.')
    throw new Error(`Say which server to log out of: ${remote.map((each) => each.name).join(', ')}.`)
  }
  await machines.outboxesRead()
  const { unsent } = machine.client.view
  if (unsent > 0 && !yes && !(await confirm(`Messages for ${machine.name} are unsent (${unsent}). Drop them?`)))
    throw new Error('Still logged in. To drop them in a script, add --yes.')
  const revoked = await machine.client.unpair()
  await machines.store.delete(loginKey(machine.login.url))
  note(`Logged out of ${machine.name}.`)
  if (!revoked) note('It could not be told, so the token still counts there. Revoke it there with `holdfast devices`.')
}

export const servers: Verb<PrintOptions> = async (machines, _, { json }) => {
  await Promise.all(machines.all.map((machine) => machine.probe()))
  const describe = ({ name, login, problem, client }: Machine) => ({
    name,
    url: login?.url ?? 'local',
    state: problem ? (problem.code === 'unauthorized' ? 'revoked' : 'unreachable') : 'up',
    lastSeen: client.view.lastSeen,
    unsent: client.view.unsent,
  })
  const rows = machines.all.map(describe)
  if (json) return printJson({ servers: rows })
  if (rows.length === 0)
    return note('There are none. `holdfast start` runs one here, and `holdfast login URL` adds another.')
  printTable(
    [
      { heading: 'MACHINE', cell: ({ name }) => name },
      { heading: 'ADDRESS', cell: ({ url }) => safeLine(url), wants: 20 },
      { heading: 'STATE', cell: ({ state }) => state },
      { heading: 'LAST SEEN', cell: ({ lastSeen }) => (lastSeen ? since(lastSeen) : 'never') },
      { heading: 'UNSENT', cell: ({ unsent }) => String(unsent), right: true },
    ],
    rows,
  )
}

/** With one server in all, there is no need to name it. */
const soleOrTarget = ({ all, target }: Machines) => (all.length === 1 ? all[0]! : target)

export const devices: Verb<PrintOptions> = async (machines, _, { json }) => {
  const list = await soleOrTarget(machines).use((client) => client.devices())
  if (json) return printJson(list)
  if (list.devices.length === 0) return note('No device is paired. `holdfast pair` adds one.')
  printTable<Device>(
    [
      { heading: 'ID', cell: (device) => dim(shortId(device)) },
      {
        heading: 'NAME',
        cell: ({ id, name }) => safeLine(name) + (id === list.current ? ' (this one)' : ''),
        wants: 20,
      },
      { heading: 'SCOPE', cell: ({ scope = 'full' }) => safeLine(scope) },
      { heading: 'PAIRED', cell: ({ createdAt }) => since(createdAt) },
      { heading: 'LAST USED', cell: ({ lastUsedAt }) => (lastUsedAt ? since(lastUsedAt) : '') },
    ],
    list.devices,
  )
}

async function findDevice(client: Client, which: string) {
  const [device, other] = (await client.devices()).devices.filter(
    ({ id, name }) => name === which || (which && id.startsWith(which)),
  )
  if (device && !other) return device
  throw new Error(
    `${other ? 'Several devices match' : 'No device matches'} "${which}". \`holdfast devices\` shows their ids.`,
  )
}

export const revoke: Verb<PrintOptions> = (machines, [which = ''], { json }) =>
  soleOrTarget(machines).use(async (client) => {
    const device = await findDevice(client, which)
    await client.revokeDevice(device.id)
    if (json) printJson({ revoked: device })
    else note(`Revoked ${device.name}.`)
  })

export const renameDevice: Verb<PrintOptions> = (machines, [which = '', name = ''], { json }) =>
  soleOrTarget(machines).use(async (client) => {
    const device = await client.renameDevice((await findDevice(client, which)).id, name)
    if (json) printJson(device)
    else note(`It is now called ${device.name}.`)
  })
