// The finder in a large project, and a large download against @fastify/static.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { get } from 'node:http'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { tempFolder } from '../test/support/folders.js'
import { repository } from '../test/support/repository.js'
import { bareEnv, startServer } from '../test/support/server.js'
import { figure, interleaved, timed, under, within } from './support/measure.js'

const FILES = Number(process.env.FILES ?? 100_000)
const WORDS = 'cart user order index view model store route button helper'.split(' ')
const QUERIES = ['e', 'cart', 'usrbtn', 'src/order view', 'helper-9999.ts', 'nothing']

async function finder(server) {
  const { root, write } = repository({ README: '' })
  const { id } = await server.createSession({ cwd: root })
  await server.call('GET', `/v1/sessions/${id}/changes`)
  for (let n = 0; n < FILES; n += 100) {
    const folder = `packages/${WORDS[(n / 100) % 10]}-${n / 100}/src/${WORDS[Math.floor(n / 1000) % 10]}`
    write({ [`${folder}/index.ts`]: '' })
    for (let k = n + 1; k < n + 100; k++)
      fs.linkSync(join(root, folder, 'index.ts'), join(root, folder, `${WORDS[k % 10]}-${k}.ts`))
  }
  const search = (q) => () => timed(() => server.call('GET', `/v1/sessions/${id}/files?${new URLSearchParams({ q })}`))
  let [first, longest] = [undefined, 0]
  const listing = search('first')().then((result) => (first = result))
  do longest = Math.max(longest, (await timed(() => server.session(id))).ms)
  while (!first)
  await listing
  const times = await interleaved(Object.fromEntries(QUERIES.map((q) => [q, search(q)])), { rounds: 7 })
  const slowest = Math.max(...Object.values(times).map(({ ms }) => ms))
  return [
    under(`The finder's slowest query, at ${figure(FILES)} files`, slowest, 50, 'ms'),
    { measure: 'Its first search, which lists them', value: `${figure(first.ms)} ms` },
    under('The longest wait of another request meanwhile', longest, 50, 'ms'),
  ]
}

async function download(server) {
  const cwd = tempFolder()
  const { id } = await server.createSession({ cwd })
  fs.writeFileSync(join(cwd, 'large'), '')
  fs.truncateSync(join(cwd, 'large'), 2 ** 30)
  const script = fileURLToPath(new URL('contestants/static-server.js', import.meta.url))
  const peer = spawn(process.execPath, [script, cwd], { env: bareEnv() })
  const [address] = await once(peer.stdout, 'data')
  const megabytes = () => Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${server.pid}/status`, 'utf8'))[1]) / 1024
  const fetchAll = (url, headers) => () =>
    timed(async () => {
      const [response] = await once(get(url, { headers }), 'response')
      if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}`)
      await once(response.resume(), 'end')
    })
  const before = megabytes()
  let peak = before
  const sampling = setInterval(() => (peak = Math.max(peak, megabytes())), 20)
  try {
    const { ours, theirs } = await interleaved(
      {
        ours: fetchAll(`${server.url}/v1/sessions/${id}/raw?path=large`, { authorization: `Bearer ${server.token}` }),
        theirs: fetchAll(`${String(address).trim()}/large`),
      },
      { rounds: 3, warmUp: 0 },
    )
    const detail = `${figure(ours.ms)} ms against ${figure(theirs.ms)} ms`
    return [
      within('A 1 GB download, against @fastify/static', ours.ms / theirs.ms, 1.5, detail),
      under('Memory that it adds', peak - before, 30, 'MB'),
    ]
  } finally {
    clearInterval(sampling)
    peer.kill()
  }
}

export default async function () {
  const server = await startServer(undefined, { args: [] })
  const createSession = server.createSession
  server.createSession = (fields) => createSession({ agent: 'demo', ...fields })
  try {
    return [...(await download(server)), ...(await finder(server))]
  } finally {
    await server.end()
  }
}
