import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openGit } from '#lib/node/git.js'
import { MAX_DIFF_LINES, MAX_FILE_BYTES } from '#plugins/review/limits.js'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { numbered, repository } from '../support/repository.js'
import { bareEnv, holdfast, startServer } from '../support/server.js'

const server = await startServer(t)
const test = (name, run) => t.test(name, needs('git'), run)

async function begin(cwd, on = server) {
  const { id } = await on.createSession({ cwd })
  const get = async (route, query) =>
    (await on.request('GET', `/v1/sessions/${id}/${route}?${new URLSearchParams(query)}`)).body
  const list = async () =>
    (await get('changes')).files.map(
      ({ status, from, path, added, removed, omitted }) =>
        `${status} ${from ? `${from} > ` : ''}${path} ${omitted ?? `+${added} -${removed}`}`,
    )
  const lines = async (path) =>
    (await get('diff', { path })).hunks.flatMap((hunk) => hunk.lines.map(({ kind, text }) => `${kind} ${text}`))
  return { id, get, list, lines, first: await get('changes') }
}

test('the changes are those since the start, committed or not, and none that were already there', async (t) => {
  const { root, write, commit } = repository({
    ...Object.fromEntries(['edited', 'gone', 'moved', 'dirty', 'reverted'].map((name) => [name, numbered(10, name)])),
    '.gitignore': 'ignored\n',
    missing: 'm\n',
  })
  write({ dirty: numbered(11, 'dirty'), reverted: 'other\n', mine: 'mine\n', missing: null })
  const { first, list, get } = await begin(root)
  t.same(first, { files: [], more: 0, exact: true })

  commit({ edited: numbered(10, 'edited').replace('edited 5', 'five'), gone: null, committed: 'new\n' })
  write({ moved: null, 'to/moved': numbered(11, 'moved'), dirty: numbered(12, 'dirty'), ignored: 'x', empty: '' })
  commit({ reverted: numbered(10, 'reverted') })
  write({ untracked: 'a\nb' })
  t.same(await list(), [
    'added committed +1 -0',
    'modified dirty +1 -0',
    'modified edited +1 -1',
    'added empty +0 -0',
    'deleted gone +0 -10',
    'modified reverted +10 -1',
    'renamed moved > to/moved +1 -0',
    'added untracked +2 -0',
  ])
  const same = (...numbers) => numbers.map((number) => ({ kind: 'same', text: `edited ${number}`, number }))
  const change = [
    { kind: 'removed', text: 'edited 5', number: 5 },
    { kind: 'added', text: 'five', number: 5 },
  ]
  t.same((await get('diff', { path: 'edited' })).hunks, [
    { oldStart: 2, newStart: 2, heading: 'edited 1', lines: [...same(2, 3, 4), ...change, ...same(6, 7, 8)] },
  ])
  t.match(await get('diff', { path: 'to/moved', from: 'moved' }), { file: { from: 'moved' }, hunks: [{ newStart: 8 }] })
  for (const path of ['mine', 'to', '../x', '/x', 'a\0'])
    t.match(await get('diff', { path }), { code: 'file_unchanged' })
})

test('a subfolder of a repository with no commit shows only its own changes, until it is deleted', async (t) => {
  const { root, write, commit } = repository()
  write({ 'my app/old': 'secret\n', 'my app/large': 'x'.repeat(500_000) })
  const { id, list, lines } = await begin(join(root, 'my app'))
  write({ 'my app/new': 'new\n', outside: 'x\n' })
  t.same(await list(), ['added new +1 -0'])
  commit({ 'my app/old': 'secret\nmore\n' })
  t.same(await list(), ['added new +1 -0', 'modified old +1 -0'])
  t.same(await lines('old'), ['same secret', 'added more'])
  t.ok(fs.existsSync(join(server.data, 'review', id)))
  const { sessions } = await server.call('GET', '/v1/disk')
  t.ok(sessions.find((each) => each.id === id).bytes > 500_000, 'its copies count towards its size')
  await server.call('DELETE', `/v1/sessions/${id}`)
  t.notOk(fs.existsSync(join(server.data, 'review', id)))
})

test('with no recorded start, the changes are since the last commit before the session', async (t) => {
  const { root, commit } = repository()
  commit({ old: 'old\n' }, '2001-01-01T00:00:00Z')
  commit({ later: 'later\n' }, '2090-01-01T00:00:00Z')
  const { id, get } = await begin(root)
  fs.rmSync(join(server.data, 'review', id), { recursive: true })
  t.match(await get('changes'), { exact: false, files: { length: 1, 0: { path: 'later' } } })
})

test('odd names, encodings and line ends read right; binary and huge files are summarised', async (t) => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')
  const huge = 'x'.repeat(MAX_FILE_BYTES + 1)
  const { root, write } = repository({ dos: 'a\r\nb\r\n', wide: utf16('ä\r\n'), marked: '\ufeffa\n', shrunk: huge })
  write({ untouched: huge })
  const { list, lines, get } = await begin(root)
  const odd = ['--output=x', ':(glob)*', 'a "b"\n\tc\\', '日本語 ü']
  write({ dos: 'a\r\nc\r\n', wide: utf16('ä\r\n語\r\n'), marked: '\ufeffb\n', image: '\x89PNG\0', huge, shrunk: '' })
  write({ ...Object.fromEntries(odd.map((name) => [name, '-- x\n'])), long: numbered(MAX_DIFF_LINES + 1) })
  t.same(await list(), [
    ...odd.slice(0, 3).map((name) => `added ${name} +1 -0`),
    'modified dos +1 -1',
    'added huge too_large',
    'added image binary',
    `added long +${MAX_DIFF_LINES + 1} -0`,
    'modified marked +1 -1',
    'modified shrunk too_large',
    'modified wide +1 -0',
    'added 日本語 ü +1 -0',
  ])
  for (const name of odd) t.same(await lines(name), ['added -- x'])
  t.same(await lines('dos'), ['same a', 'removed b', 'added c'])
  t.same(await lines('wide'), ['same ä', 'added 語'])
  t.same(await lines('marked'), ['removed a', 'added b'])
  t.match(await get('diff', { path: 'long' }), { truncated: true, hunks: [{ lines: { length: MAX_DIFF_LINES } }] })
  t.match(await get('file', { path: 'wide' }), { text: 'ä\n語\n' })
  t.same(await get('file', { path: 'image' }), { path: 'image', bytes: 6, omitted: 'binary' })
  t.match(await get('file', { path: 'huge' }), { omitted: 'too_large' })
})

test('files are compared by their bytes, and text that is not UTF-8 is still readable', async (t) => {
  const mixed = (word) => Buffer.concat([Buffer.from('語\n'), Buffer.from(`size=${word}\n`, 'latin1')])
  const { root, write } = repository({ old: mixed('größe') })
  const { list, lines, get } = await begin(root)
  write({ old: mixed('grüße') })
  t.same(await list(), ['modified old +1 -1'])
  t.same(await lines('old'), ['same 語', 'removed size=größe', 'added size=grüße'])
  t.match(await get('file', { path: 'old' }), { text: '語\nsize=grüße\n' })
})

test('a data folder in the repository is never opened, shown or copied, but its worktrees work', async (t) => {
  const { root, write, git } = repository({ a: 'a\n' })
  const data = join(root, 'data')
  const own = await startServer(t, { data, args: [] })
  fs.linkSync(join(data, 'holdfast.db'), join(root, 'hard'))
  fs.linkSync(join(data, 'lock'), join(root, 'hard-lock'))
  fs.linkSync(join(data, 'server.json'), join(root, 'hard-token'))
  fs.symlinkSync('data/holdfast.db-shm', join(root, 'soft'))
  const start = (fields) => own.createSession({ agent: 'demo', cwd: root, ...fields })
  const { id } = await start()
  const get = async (id, route) => (await own.request('GET', `/v1/sessions/${id}/${route}`)).body
  const inner = await start({ worktree: true })
  write({ a: 'b\n' })
  git('add', 'data/server.json')
  git('commit', '-m', 'Oops')
  fs.writeFileSync(join(inner.cwd, 'a'), 'c\n')
  const changed = async (id) => (await get(id, 'changes')).files.flatMap(({ path, omitted }) => (omitted ? [] : path))
  t.same([await changed(id), await changed(inner.id)], [['a'], ['a']])
  t.match(await get(inner.id, 'file?path=a'), { text: 'c\n' })

  const stored = fs
    .readdirSync(data, { recursive: true, encoding: 'utf8' })
    .filter((path) => !path.startsWith('worktrees'))
  const files = stored.map((path) => `data/${path}`).filter((path) => fs.statSync(join(root, path)).isFile())
  for (const path of ['hard', 'hard-lock', 'hard-token', 'soft', ...files])
    t.match(await get(id, `file?path=${path}`), { code: 'own_file' }, path)
  const copies = fs.readdirSync(join(data, 'review', id)).filter((name) => name !== 'start.json')
  t.same(
    copies.map((name) => fs.readFileSync(join(data, 'review', id, name), 'utf8')),
    ['data/holdfast.db-shm'],
  )

  // Had the server lost its locks, this would delete the WAL as it closed the database.
  await holdfast(['token', 'create', 'x', '--data', data])
  const later = await start()
  const halfMade = join(data, 'review', inner.id)
  fs.rmSync(join(halfMade, 'start.json'))
  await own.restart('SIGKILL')
  t.match(await own.session(later.id), { id: later.id })
  t.notOk(fs.existsSync(halfMade), 'a start that was cut short is swept')
})

test('nothing outside the folder is shown, through a link either', async (t) => {
  const outside = tempFolder()
  fs.writeFileSync(join(outside, 'secret'), 'secret\n')
  const { root } = repository({ inside: 'inside\n', 'swapped/secret': 'public\n' })
  const { get, lines } = await begin(root)
  fs.rmSync(join(root, 'swapped'), { recursive: true })
  const links = { swapped: outside, link: join(outside, 'secret'), fine: 'inside' }
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(root, name))
  execFileSync('mkfifo', [join(root, 'pipe')])

  for (const path of ['link', 'swapped/secret', links.link, '../nothing', `${root}-sibling/x`]) {
    t.match(await get('file', { path }), { code: 'outside_folder' }, path)
  }
  for (const path of ['pipe', '.', 'nothing', 'a\0b']) t.match(await get('file', { path }), { code: 'file_not_found' })
  for (const path of ['fine', join(root, 'inside')]) t.match(await get('file', { path }), { text: 'inside\n' })
  t.same(await lines('link'), [`added ${links.link}`])
  t.same(await lines('swapped/secret'), ['removed public'])
})

test('a folder cannot supply git, even where programs are looked for in it first, as on Windows', async (t) => {
  const { root } = repository({ a: 'a\n' })
  fs.writeFileSync(join(root, 'git'), '#!/bin/sh\necho planted\n', { mode: 0o755 })
  const git = await openGit(root, { ...bareEnv(), PATH: `.:${process.env.PATH}` })
  t.equal(String(await git(['ls-files'])), 'a\n')
})

test("looking runs none of a repository's programs, and changes nothing in it", async (t) => {
  const origin = repository({ a: 'old\n', b: 'b\n', '.gitattributes': '* filter=a.b=c diff=x\n' })
  origin.git('config', 'uploadpack.allowFilter', 'true')
  const { root, git, write } = repository()
  const inner = repository({ c: 'c\n', '.gitattributes': '* filter=inner\n' })
  origin.commit({ a: 'new\n' })
  git('remote', 'add', 'origin', `file://${origin.root}`)
  git('fetch', '--filter=blob:none', 'origin', 'HEAD')
  git('checkout', 'FETCH_HEAD')
  git('-c', 'protocol.file.allow=always', 'submodule', 'add', inner.root, 'inner')

  const ran = join(tempFolder(), 'ran')
  const program = join(root, '.git/hooks/post-index-change')
  fs.writeFileSync(program, `#!/bin/sh\necho "$@" >> ${ran}\nexit 1\n`, { mode: 0o755 })
  git('-C', 'inner', 'config', 'filter.inner.clean', program)
  const keys = ['core.fsmonitor', 'core.pager', 'diff.external', 'diff.x.textconv', 'diff.x.command']
  for (const key of [...keys, 'filter.a.b=c.clean', 'filter.a.b=c.process', 'remote.origin.uploadpack']) {
    git('config', key, program)
  }
  git('config', 'filter.a.b=c.required', 'true')
  // With its size unchanged, git has to read a file to know.
  write({ b: 'B\n', 'inner/c': 'C\n' })
  const state = () =>
    fs.readdirSync(root, { recursive: true }).map((path) => [path, fs.lstatSync(join(root, path)).ctimeMs])

  const untouched = state()
  const { id, list, lines } = await begin(root)
  t.same(state(), untouched)
  const older = git('rev-parse', 'HEAD~').toString().trim()
  fs.writeFileSync(join(server.data, 'review', id, 'start.json'), JSON.stringify({ head: older, uncommitted: [] }))
  t.same(await list(), ['added .gitmodules +3 -0', 'modified a unavailable', 'modified b +1 -1'])
  t.same(await lines('b'), ['removed b', 'added B'])
  t.same(state(), untouched)
  t.notOk(fs.existsSync(ran))
  t.throws(() => git('status'))
  t.ok(fs.existsSync(ran), 'plain git does run them')
})

test('a folder without git, one that is gone, and a missing git each say so', async (t) => {
  const folder = tempFolder()
  const { first, get } = await begin(folder)
  t.match(first, { statusCode: 409, code: 'not_a_repository' })
  fs.rmdirSync(folder)
  t.match(await get('changes'), { code: 'folder_not_found' })
  const without = await startServer(t, { env: { PATH: tempFolder() } })
  t.match((await begin(tempFolder(), without)).first, { code: 'git_missing' })
})
