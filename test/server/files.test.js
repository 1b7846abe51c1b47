import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import t from 'tap'
import { needs } from '../support/programs.js'
import { repository } from '../support/repository.js'
import { startServer } from '../support/server.js'

const server = await startServer(t)
const test = (name, run) => t.test(name, needs('git'), run)
const at = (id, route, query) => `/v1/sessions/${id}/${route}?${new URLSearchParams(query)}`
const paths = async (id, query) => (await server.call('GET', at(id, 'files', query))).files.map(({ path }) => path)

for (const place of ['in git', 'outside git']) {
  test(`the finder and the listing honour ignore rules ${place}`, async (t) => {
    const { root, write } = repository({ '.gitignore': '*.log\nout/', 'src/cart.ts': '', 'cart.gone': '' })
    write({ 'cart.gone': null, 'docs/create-art.md': 'x', 'cart.log': '', 'out/cart.js': '', 'src/a.log': '' })
    fs.renameSync(repository({ 'Café.md': '' }).root, join(root, 'inner'))
    if (place !== 'in git') fs.rmSync(join(root, '.git'), { recursive: true })
    const { id } = await server.createSession({ cwd: root })
    t.same(await paths(id, { q: 'cart' }), ['src/cart.ts', 'docs/create-art.md'])
    t.same(await paths(id, { q: 'cafe' }), ['inner/Café.md'])
    write({ 'new.txt': '' })
    t.same(await paths(id, { q: 'new' }), ['new.txt'])
    t.same(await paths(id, { folder: '' }), ['docs', 'inner', 'src', '.gitignore', 'new.txt'])
    t.same(await paths(id, { folder: 'src' }), ['src/cart.ts'])
    t.same(await paths(id, { folder: 'src', ignored: true }), ['src/a.log', 'src/cart.ts'])
    t.same(await paths(id, { folder: 'out', ignored: true }), ['out/cart.js'])
    t.equal((await server.request('GET', at(id, 'files', { folder: '..' }))).status, 403)
  })
}

test('raw gives bytes and ranges, inline only if inert, and version gives what a file was', async (t) => {
  const { root, write } = repository({ 'a.png': 'old\0', "é'.svg": '<svg/>', empty: '' })
  const { id } = await server.createSession({ cwd: root })
  await server.call('GET', at(id, 'changes'))
  write({ 'a.png': '0123456789' })
  async function get(path, headers) {
    const response = await server.fetch(at(id, 'raw', { path }), { headers })
    return { status: response.status, text: await response.text(), ...Object.fromEntries(response.headers) }
  }
  t.has(await get('a.png'), { text: '0123456789', 'content-type': 'image/png', 'x-content-type-options': 'nosniff' })
  t.has(await get('a.png', { range: 'bytes=2-4' }), { status: 206, text: '234', 'content-range': 'bytes 2-4/10' })
  t.has(await get('a.png', { range: 'bytes=-2' }), { status: 206, text: '89' })
  t.has(await get('a.png', { range: 'bytes=2-', 'if-range': '"older"' }), { status: 200 })
  t.has(await get('a.png', { range: 'bytes=10-' }), { status: 416, 'content-range': 'bytes */10' })
  t.has(await get('empty'), { status: 200, text: '' })
  t.has(await get("é'.svg"), {
    'content-type': 'application/octet-stream',
    'content-disposition': "attachment; filename*=UTF-8''%C3%A9%27.svg",
  })
  t.equal(await (await server.fetch(at(id, 'version', { path: 'a.png', side: 'before' }))).text(), 'old\0')
})

test("raw refuses what file refuses, and the finder does not name the server's own files", async (t) => {
  const cwd = dirname(server.data)
  execFileSync('mkfifo', [join(cwd, 'pipe')])
  fs.symlinkSync('/dev/zero', join(cwd, 'device'))
  fs.linkSync(join(server.data, 'holdfast.db'), join(cwd, 'linked'))
  const { id } = await server.createSession({ cwd })
  const refusals = { pipe: 404, data: 404, 'a\0': 404, device: 403, '../x': 403, linked: 403, 'data/holdfast.db': 403 }
  for (const [path, status] of Object.entries(refusals)) {
    const [raw, file] = await Promise.all(['raw', 'file'].map((way) => server.request('GET', at(id, way, { path }))))
    t.same(raw, { status, body: file.body }, path)
  }
  t.same(await paths(id, { q: 'holdfast.db' }), [])

  const { root } = repository({ 'src/a.txt': 'abc' })
  const links = { in: 'src', near: 'src/a.txt', out: cwd, secret: join(server.data, 'holdfast.db') }
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(root, name))
  const { files } = await server.call(
    'GET',
    at((await server.createSession({ cwd: root })).id, 'files', { folder: '' }),
  )
  t.strictSame(
    files.slice(1),
    [{ path: 'in', folder: true }, { path: 'near', bytes: 3 }, { path: 'out' }, { path: 'secret' }],
    'a listing says nothing of what lies outside',
  )
})
