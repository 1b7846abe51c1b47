import type { FastifyInstance } from 'fastify'
import { fileURLToPath } from 'node:url'
import { join } from 'shlex'
import which from 'which'
import { LOCAL_DEVICE_ID, createPairingCode } from '../../plugins/access/index.ts'
import { Refusal } from '../../lib/refusal.ts'
import { loggerTo } from '../../plugins/requests/index.ts'
import { oneLine } from '../../lib/text.ts'
import { createApp, type AgentDefinition } from '../app.ts'
import { hideDatabasePassword } from './database-password.ts'
import { keepHeapSmall } from './heap.ts'
import { advertise, localServer, withdraw } from './local-server.ts'
import { storeIn } from './machines/file-store.ts'
import { ListCopy, LOCAL } from './machines/list-copy.ts'
import { dataFolder, loadSettings, saveSettings, type Flags, type Settings } from './settings.ts'
import { describePairing } from './text/pairing.ts'

const ADVERTISE_EVERY_MS = 2000

async function listen(app: FastifyInstance, { host, port }: Settings) {
  try {
    await app.listen({ host, port })
  } catch (error) {
    await app.close()
    const { code } = error as NodeJS.ErrnoException
    if (code === 'EADDRINUSE') throw new Error(`Port ${port} is in use. Choose another with --port.`)
    if (code === 'EACCES') throw new Error(`This user may not listen on port ${port}. Choose another with --port.`)
    if (code === 'EADDRNOTAVAIL' || code === 'ENOTFOUND')
      throw new Error(`--host ${host} is no address of this machine.`)
    throw error
  }
}

/** After `npm start` in a clone, no `holdfast` is on the PATH. */
async function pairCommand(data: string) {
  const installed = await which('holdfast', { nothrow: true })
  const program = installed ? ['holdfast'] : ['node', fileURLToPath(import.meta.resolve('#bundle/holdfast.cjs'))]
  return join([...program, 'pair', ...(data === dataFolder({}) && !process.env.HOLDFAST_DATA ? [] : ['--data', data])])
}

async function greet(app: FastifyInstance, data: string) {
  const { localUrl, publicUrl } = app.address
  console.log(`Holdfast is serving ${localUrl}${publicUrl ? `, and ${publicUrl}` : ''}\nIts data is in ${data}\n`)
  // Anything but a terminal may be a service's log, where a code would let its readers in.
  if (!process.stdout.isTTY) return console.log(`To connect a browser or a phone, run \`${await pairCommand(data)}\`.`)
  console.log(await describePairing(await createPairingCode(app.storage, app.address)))
}

function reportBusySessions(app: FastifyInstance) {
  const busy = app.lifecycle.busy()
  if (busy.length === 0) return
  // A title is conversation text, which has no place in a service's log.
  const lines = busy.map(({ id, cwd, title }) => oneLine(`${id} ${cwd} ${process.stdout.isTTY ? title : ''}`, 200))
  console.log(`Still running, and picked up by the next start:\n  ${lines.join('\n  ')}\n\`holdfast stop\` ends them.`)
}

export async function serve(flags: Flags, agents: AgentDefinition[] = []) {
  keepHeapSmall()
  const settings = hideDatabasePassword(loadSettings(flags))
  const { data } = settings
  // A closed terminal or a full log disk must not end the server.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})
  const app = await createApp({
    ...settings,
    agents,
    logger: loggerTo(process.stderr, settings.logLevel),
    savePublicUrl: (publicUrl) => saveSettings(data, { publicUrl }),
    savePreviewAddress: ({ url, port }) => saveSettings(data, { previewUrl: url, previewPort: port }),
  })
  // The command line's copy of the list has titles and previews, so a deleted session is erased from it too.
  const listCopy = new ListCopy(storeIn(data), LOCAL)
  app.directory.includeInWipes((_, id) => listCopy.forget(new Set([id])))

  let closing: Promise<void> | undefined
  async function close() {
    withdraw(data)
    reportBusySessions(app)
    await app.close()
    process.exit()
  }
  const shutDown = () => void (closing ??= close())

  app.post<{ Body?: { keepAgents?: boolean } }>('/v1/shutdown', { schema: { hide: true } }, async (request, reply) => {
    if (request.device.id !== LOCAL_DEVICE_ID) {
      throw new Refusal(403, 'local_only', "Only `holdfast stop`, on the server's machine, can stop it.")
    }
    if (!request.body?.keepAgents) await app.lifecycle.stopAgents()
    reply.then(shutDown, shutDown)
    return { ok: true }
  })

  await listen(app, settings)
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, shutDown)

  // With a full disk the transcripts can still be read, and agents still be found.
  const warn = (error: unknown) => app.log.error(error, 'The data folder cannot be written to')
  // Repeated, since the file may not have been writable, and the command line is lost if it is removed.
  function advertiseSelf(onFailure?: typeof warn) {
    try {
      if (closing || localServer(data)?.token === app.localToken) return
      const server = { pid: process.pid, url: app.address.localUrl, token: app.localToken }
      app.storage.reserve.spend(() => advertise(data, server))
    } catch (error) {
      onFailure?.(error)
    }
  }
  advertiseSelf(warn)
  setInterval(advertiseSelf, ADVERTISE_EVERY_MS).unref()
  await greet(app, data).catch(warn)
  return app
}
