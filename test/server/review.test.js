import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { join, relative } from 'node:path'
import t from 'tap'
import { openGit } from '#lib/node/git.js'
import { MAX_DIFF_LINES, MAX_FILE_BYTES } from '#plugins/review/limits.js'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { numbered, repository } from '../support/repository.js'
import { bareEnv, holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const server = await startServer(t)
const test = (name, run) => t.test(name, needs('git'), run)

async function begin(cwd, on = server) {
  const session = await on.createSession({ cwd })
  const { id } = session
  const get = async (route, query) =>
    (await on.request('GET', `/v1/sessions/${id}/${route}?${new URLSearchParams(query)}`)).body
  const list = async (query) =>
    (await get('changes', query)).files.map(
      ({ status, from, path, added, removed, omitted }) =>
        `${status} ${from ? `${from} > ` : ''}${path} ${omitted ?? `+${added} -${removed}`}`,
    )
  const lines = async (path, query) =>
    (await get('diff', { path, ...query })).hunks.flatMap((hunk) =>
      hunk.lines.map(({ kind, text }) => `${kind} ${text}`),
    )
  let client, agent
  /** Runs a turn in which `work` is done, and gives its end. */
  async function turn(work) {
    client ??= await on.attach(id)
    const { head } = await on.session(id)
    await client.send('go')
    agent ??= await on.puppet(session)
    await agent.take()
    work()
    await agent.end()
    return until(async () => (await on.transcript(id)).find(({ type, pos }) => type === 'turn_end' && pos > head))
  }
  return { id, get, list, lines, turn, first: await get('changes') }
}

/** Gives a session the start that version 0.1 would have recorded. */
function recordOldStart(id, head, uncommitted = []) {
  fs.mkdirSync(join(server.data, 'review', id), { recursive: true })
  fs.writeFileSync(
    join(server.data, 'review', id, 'start.json'),
    JSON.stringify({ head: `${head}`.trim(), uncommitted }),
  )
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
    'added ignored +1 -0',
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
  const { files: listed, diffs } = await get('changes', { diffsFrom: 'edited' })
  const rest = listed.slice(listed.findIndex(({ path }) => path === 'edited'))
  t.same(diffs, await Promise.all(rest.map(({ path, from = path }) => get('diff', { path, from }))), 'many at once')
  t.match(await get('diff', { path: 'to/moved', from: 'moved' }), { file: { from: 'moved' }, hunks: [{ newStart: 8 }] })
  for (const path of ['mine', 'to', '../x', '/x', 'a\0'])
    t.match(await get('diff', { path }), { code: 'file_unchanged' })
})

test('a subfolder of a repository with no commit shows only its own changes', async (t) => {
  const { root, write, commit } = repository()
  write({ 'my app/old': 'secret\n' })
  const { list, lines } = await begin(join(root, 'my app'))
  write({ 'my app/new': 'new\n', outside: 'x\n' })
  t.same(await list(), ['added new +1 -0'])
  commit({ 'my app/old': 'secret\nmore\n' })
  t.same(await list(), ['added new +1 -0', 'modified old +1 -0'])
  t.same(await lines('old'), ['same secret', 'added more'])
})

test('each view has its own changes, and a turn is counted as it is listed', async (t) => {
  const { root, write, commit, git } = repository({ a: numbered(9), b: 'b\n', empty: '' })
  git('branch', '-M', 'main')
  git('checkout', '-b', 'task')
  commit({ earlier: 'e\n' })
  const { list, lines, get, turn } = await begin(root)
  t.match(await get('changes', { scope: 'last_turn' }), { code: 'turn_not_found' })
  const first = await turn(() => commit({ a: null, moved: numbered(10), empty: null, other: '' }))
  write({ mine: 'by hand\n' })
  await turn(() => write({ b: 'b', 'yarn.lock': 'x\n' }))
  write({ b: 'later\n' })

  const firstTurn = ['deleted empty +0 -0', 'renamed a > moved +1 -0', 'added other +0 -0']
  for (const pos of [first.pos, first.pos - 1]) t.same(await list({ turn: pos }), firstTurn)
  t.match(first.checkpoint, { files: 3, added: 1, removed: 0 })
  t.same(await list({ scope: 'last_turn' }), ['modified b +1 -1', 'added yarn.lock +1 -0'])
  t.match(await get('diff', { path: 'b', scope: 'last_turn', text: true }), {
    text: /^b$/,
    lineCount: 1,
    hunks: [{ lines: [{ noNewline: undefined }, { kind: 'added', text: 'b', noNewline: true }] }],
  })
  t.same(await lines('b'), ['removed b', 'added later'])
  const paths = async (query) => (await get('changes', query)).files.map(({ path }) => path).join(' ')
  t.equal(await paths(), 'b empty mine moved other yarn.lock')
  t.equal(await paths({ scope: 'uncommitted' }), 'b mine yarn.lock')
  t.equal(await paths({ scope: 'base' }), 'b earlier empty mine moved other yarn.lock')
  t.match(await get('changes', { scope: 'base' }), { base: 'main', files: { 6: { generated: true } } })
})

test('what git does not see is listed, and what was not compared is named', async (t) => {
  const { root, write, git } = repository({ '.gitignore': '.env\nold\nbig\nscratch\n', a: 'a\n', b: 'b\n' })
  git('-c', 'protocol.file.allow=always', 'submodule', 'add', repository({ m: 'm\n' }).root, 'module')
  git('init', 'nested')
  const big = 'x'.repeat(1.5 * 2 ** 20)
  write({ '.env': 'A=1\n', old: 'old\n', big, 'node_modules/x': 'x\n', 'scratch/deep/s': 's\n', 'nested/n': 'n\n' })
  const { list, get, turn } = await begin(root)
  const ignored = await begin(join(root, 'scratch/deep'))
  const { pos } = await turn(() => {
    write({ '.env': 'A=2\n', 'module/m': 'M\n', 'nested/n': 'N\n', 'node_modules/x': 'y\n', 'scratch/deep/s': 'S\n' })
    write({ '.gitignore': '.env\nscratch\n' })
    git('worktree', 'add', '.claude/worktrees/try')
    write({ '.claude/worktrees/try/a': 'A\n', '.claude/worktrees/try/c': 'c\n' })
  })
  t.same(await list({ turn: pos }), [
    'modified .claude/worktrees/try/a +1 -1',
    'added .claude/worktrees/try/c +1 -0',
    'modified .env +1 -1',
    'modified .gitignore +0 -2',
    ...['module/m', 'nested/n', 'scratch/deep/s'].map((path) => `modified ${path} +1 -1`),
  ])
  const named = async (get, query) =>
    (await get('changes', query)).leftOut.map(({ path, reason }) => `${reason} ${path}`)
  for (const query of [{ turn: pos }, {}]) {
    const leftOut = (await named(get, query)).filter((line) => !line.endsWith('/.git'))
    t.same(leftOut.sort(), ['dependencies node_modules', 'ignored big'])
  }
  const inner = ['.claude/worktrees/try', 'nested', 'module'].map((path) => `repository ${path}`)
  t.same(await named(get, { scope: 'uncommitted' }), inner)
  t.same(await ignored.list(), ['modified s +1 -1'])
  t.same(await named(ignored.get), [`worktree ${fs.realpathSync(root)}/.claude/worktrees/try`])
  t.same(await named(ignored.get, { scope: 'uncommitted' }), ['ignored .'])
})

test("a merge, a fast-forward or a rebase adds none of other people's work", async (t) => {
  const origin = repository({ shared: numbered(20), a: 'a\n' })
  const { root, git, commit } = repository()
  git('pull', origin.root)
  const { list, get, turn } = await begin(root)
  const pull = (how, files) => (origin.commit(files), git('pull', how, origin.root))
  const end = await turn(() => {
    pull('--ff-only', { first: '1\n' })
    commit({ shared: numbered(20).replace('line 2\n', 'mine\n') })
    pull('--rebase', { second: '2\n', a: null })
    git('checkout', '-b', 'side')
    commit({ mine: 'mine\n' })
    git('checkout', '-')
    pull('--no-rebase', { shared: numbered(22) })
    git('merge', 'side')
  })
  const own = ['added mine +1 -0', 'modified shared +1 -1']
  t.same([await list(), await list({ turn: end.pos })], [own, own])
  t.match([await get('changes'), end.checkpoint], [{ merged: 3 }, { files: 2, added: 2, removed: 1 }])
  origin.commit({ third: '3\n' })
  git('fetch', origin.root)
  git('merge', '--no-commit', 'FETCH_HEAD')
  t.same(await list(), own, 'nor before the merge is committed')
})

test('a session of version 0.1 keeps its start, until it is deleted', async (t) => {
  const { root, write, git } = repository({ a: 'a\n', '.gitignore': 'old\n.env\n' })
  write({ old: 'old\n', '.env': '' })
  await until(() => Date.now() > fs.statSync(join(root, 'old')).ctimeMs + 1)
  const { id, get, list, lines } = await begin(root)
  recordOldStart(id, git('rev-parse', 'HEAD'), [['a', { bytes: 6, stamp: '6 0', mode: '100644', copy: '0' }]])
  fs.writeFileSync(join(server.data, 'review', id, '0'), 'dirty\n')
  write({ '.gitignore': '.env\n' })
  t.same(await list(), ['modified .gitignore +0 -1', 'modified a +1 -1'])
  t.same(await lines('a'), ['removed dirty', 'added a'])
  t.match(await get('changes'), { exact: true, leftOut: [{ path: '.env' }, { path: 'old' }] })
  await server.call('DELETE', `/v1/sessions/${id}`)
  t.notOk(fs.existsSync(join(server.data, 'review', id)))
})

test('a folder with no checkpoints says so, and keeps the views that git gives', async (t) => {
  const { root, commit } = repository()
  commit({ old: 'old\n' }, '2001-01-01T00:00:00Z')
  commit({ later: 'later\n' }, '2090-01-01T00:00:00Z')
  const { get, list, turn } = await begin(root, await startServer(t, { home: root }))
  const { pos } = await turn(() => commit({ old: 'new\n' }, '2091-01-01T00:00:00Z'))
  t.match(await get('changes', { turn: pos }), { code: 'no_checkpoints', message: /home folder/ })
  t.match(await get('changes'), { exact: false, problem: { code: 'no_checkpoints' } })
  t.same(await list(), ['added later +1 -0', 'modified old +1 -1'])
  t.same(await list({ scope: 'uncommitted' }), [])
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
  t.same([await changed(id), await changed(inner.id)], [['a', relative(root, join(inner.cwd, 'a'))], ['a']])
  t.match(await get(inner.id, 'file?path=a'), { text: 'c\n' })

  const stored = fs
    .readdirSync(data, { recursive: true, encoding: 'utf8' })
    .filter((path) => !path.startsWith('worktrees'))
  const files = stored.map((path) => `data/${path}`).filter((path) => fs.statSync(join(root, path)).isFile())
  for (const path of ['hard', 'hard-lock', 'hard-token', 'soft', ...files])
    t.match(await get(id, `file?path=${path}`), { code: 'own_file' }, path)

  // Had the server lost its locks, this would delete the WAL as it closed the database.
  await holdfast(['token', 'create', 'x', '--data', data])
  const later = await start()
  const halfMade = join(data, 'review', 'compare-abcdef')
  fs.mkdirSync(halfMade)
  await own.restart('SIGKILL')
  t.match(await own.session(later.id), { id: later.id })
  t.notOk(fs.existsSync(halfMade), 'a comparison that was cut short is swept')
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
  recordOldStart(id, git('rev-parse', 'HEAD~'))
  t.same(await list(), ['added .gitmodules +3 -0', 'modified a unavailable', 'modified b +1 -1'])
  t.same(await lines('b'), ['removed b', 'added B'])
  t.same(state(), untouched)
  t.notOk(fs.existsSync(ran))
  t.throws(() => git('status'))
  t.ok(fs.existsSync(ran), 'plain git does run them')
})

test('a folder without git has changes too; one that is gone, and a missing git, each say so', async (t) => {
  const folder = tempFolder()
  const { get, list } = await begin(folder)
  fs.writeFileSync(join(folder, 'a'), 'a\n')
  t.same(await list(), ['added a +1 -0'])
  t.match(await get('changes', { scope: 'uncommitted' }), { statusCode: 409, code: 'not_a_repository' })
  fs.rmSync(folder, { recursive: true })
  t.match(await get('changes'), { code: 'folder_not_found' })
  const without = await startServer(t, { env: { PATH: tempFolder() } })
  t.match(await (await begin(tempFolder(), without)).get('changes', { scope: 'base' }), { code: 'git_missing' })
})
