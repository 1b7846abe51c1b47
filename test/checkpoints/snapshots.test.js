import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from '@photostructure/sqlite'
import t from 'tap'
import { copySnapshots } from '#plugins/checkpoints/snapshots/index.js'
import { tempFolder } from '../support/folders.js'
import { repository } from '../support/repository.js'
import { bareEnv } from '../support/server.js'
import { until } from '../support/wait.js'
import { contents, open, OWNER, stamps } from './support.js'

const many = (folder, count, text = '') =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${folder}/${n}`, `${text}${n}`]))
const named = (list) => list.map(({ path, reason }) => `${path}: ${reason}`).sort()
const snapshots = open(t, { limits: { fileBytes: 5000, ignoredBytes: 1000, ignoredFiles: 5, filesOutsideGit: 30 } })
const { turn, changed } = snapshots

t.test('holds small ignored files, nested repositories and submodules, and names the rest', async (t) => {
  const { root, git, write, commit } = repository({ '.gitignore': '.env\n*.log\nbuild\n.idea\nnested\n', a: 'a\r\n' })
  git('-c', 'protocol.file.allow=always', 'submodule', 'add', repository({ s: 's' }).root, 'sub')
  commit({ 'fixtures/node_modules/f': 'f', '.gitattributes': '* filter=spy text eol=lf\n' })
  git('init', 'nested')
  write({ '.env': 'A=1', '.idea/x': 'x', 'big.log': 'x'.repeat(1001), huge: 'x'.repeat(5001), 'node_modules/m': '' })
  write({ ...many('build', 6), 'nested/n': 'n', 'nested/.gitignore': 'out', ...many('nested/out', 6) })
  execFileSync('mkfifo', [join(root, 'pipe')])
  const head = git('rev-parse', 'HEAD').toString().trim()
  const ran = join(tempFolder(), 'ran')
  for (const key of ['filter.spy.clean', 'filter.spy.smudge', 'core.fsmonitor']) git('config', key, `touch ${ran}`)
  const [start, gitBefore] = [contents(root), stamps(join(root, '.git'))]

  const first = await snapshots.take(OWNER, root)
  t.equal(first.head, head)
  t.strictSame(named(first.leftOut), [
    'big.log: ignored',
    'build: ignored',
    'huge: too_large',
    'nested/.git: repository',
    'nested/out: ignored',
    'node_modules: dependencies',
    'pipe: special',
    'sub/.git: repository',
  ])
  const paths = ['.env', '.idea/x', 'a', 'fixtures/node_modules/f', 'nested/n', 'sub/s']
  const pair = await turn(root, () => write(Object.fromEntries(paths.map((path) => [path, 'new']))))
  t.strictSame(
    await changed(pair),
    paths.map((path) => `${path}: file > file`),
  )
  t.equal(Buffer.from(await snapshots.read(pair.before, 'a')).toString(), 'a\r\n')
  await snapshots.rewind(OWNER, [pair])
  t.strictSame(contents(root), start)
  t.strictSame(stamps(join(root, '.git')), gitBefore)
  t.notOk(fs.existsSync(ran), 'no filter or monitor ran')
})

t.test('what becomes ignored, un-ignored or too large is neither created nor deleted', async (t) => {
  const { root, write } = repository({ '.gitignore': 'was\n', grows: 'small', shrinks: 'x'.repeat(6000) })
  write({ ...many('was', 6), ...many('will', 6) })
  const pair = await turn(root, () => write({ '.gitignore': 'will\n', grows: 'x'.repeat(6000), shrinks: 'small' }))
  t.strictSame(await changed(pair), [
    '.gitignore: file > file',
    'grows: file > left_out',
    'shrinks: left_out > file',
    'was: left_out > folder',
    'will: folder > left_out',
  ])
  const now = contents(root)
  const { skipped } = await snapshots.rewind(OWNER, [pair], { force: true })
  t.strictSame(named(skipped), ['grows: too_large', 'shrinks: too_large', 'was: ignored', 'will: ignored'])
  t.strictSame(contents(root), { ...now, '.gitignore': now['.gitignore'].replace('will', 'was') })
})

t.test('force removes nothing that the snapshot does not hold', async (t) => {
  const { root, write } = repository({ a: 'a', b: 'b' })
  const pair = await turn(root, () => write({ a: null, b: 'agent', 'made/file': '' }))
  write({ 'a/node_modules/m': 'm', b: 'x'.repeat(6000), 'made/mine': 'mine' })
  const { 'made/file': _, ...expected } = contents(root)
  const { skipped } = await snapshots.rewind(OWNER, [pair], { force: true })
  t.strictSame([contents(root), named(skipped)], [expected, ['a: dependencies', 'b: too_large']])
})

t.test('keeps to a sub-folder, follows no link, survives gc, and moves no branch', async (t) => {
  const { root, git, write, commit } = repository({ 'app/dir/a': 'a', 'app/shared': 'old', outside: 'old' })
  const [app, elsewhere] = [join(root, 'app'), tempFolder()]
  write({ 'app/untracked': 'only here' })
  const start = contents(app)
  const pair = await turn(app, () =>
    commit({ 'app/dir/a': 'b', 'app/shared': 'new', 'app/untracked': null, outside: 'new' }),
  )
  git('gc', '--prune=now')
  fs.linkSync(join(app, 'shared'), join(elsewhere, 'hard'))
  fs.renameSync(join(app, 'dir/a'), join(elsewhere, 'a'))
  fs.rmdirSync(join(app, 'dir'))
  fs.symlinkSync(elsewhere, join(app, 'dir'))
  const [theirs, gitBefore] = [contents(elsewhere), stamps(join(root, '.git'))]
  await t.rejects(snapshots.rewind(OWNER, [pair]), { code: 'rewind_conflict' })
  const { headMoved } = await snapshots.rewind(OWNER, [pair], { force: true })
  t.strictSame([contents(app), contents(elsewhere), stamps(join(root, '.git'))], [start, theirs, gitBefore])
  t.equal(fs.readFileSync(join(root, 'outside'), 'utf8'), 'new')
  t.strictSame([headMoved.from, headMoved.to], git('rev-parse', 'HEAD~', 'HEAD').toString().trim().split('\n'))

  const worktree = join(tempFolder(), 'fork')
  git('worktree', 'add', worktree)
  await snapshots.checkOut('fork', pair.before, join(worktree, 'app'))
  t.strictSame(contents(join(worktree, 'app')), start, 'a fork has the files of that moment')

  fs.renameSync(app, join(root, 'moved'))
  await t.rejects(snapshots.take(OWNER, app), { code: 'folder_not_found' }, 'the last snapshot is not reused')
  fs.symlinkSync(elsewhere, app)
  await t.rejects(snapshots.rewind(OWNER, [pair], { force: true }), { code: 'folder_not_found' })
})

t.test('a folder outside git, or ignored by its parent, has snapshots up to a size', async (t) => {
  const { root, write } = repository({ '.gitignore': 'scratch\n' })
  for (const folder of [tempFolder(), join(root, 'scratch'), join(root, 'scratch/deep')]) {
    const fill = (count) => {
      fs.mkdirSync(join(folder, 'd'), { recursive: true })
      for (const [path, text] of Object.entries(many('d', count))) fs.writeFileSync(join(folder, path), text)
    }
    fill(10)
    t.strictSame(await changed(await turn(folder, () => fill(11))), ['d/10: none > file'])
    fill(30)
    await t.rejects(snapshots.take(OWNER, folder), { code: 'no_checkpoints', message: /over 30 files outside git/ })
  }
  write(many('inside', 300))
  const pair = await turn(root, () => write({ 'inside/7': 'X', 'inside/8': null }))
  t.strictSame(await changed(pair), ['inside/7: file > file', 'inside/8: file > none'])
  t.equal(Buffer.from(await snapshots.read(pair.after, 'inside/7')).toString(), 'X')
})

t.test('sees a same-size edit at once, and one that puts the time back', async (t) => {
  const folder = tempFolder()
  const file = join(folder, 'a')
  const write = (text) => (fs.writeFileSync(file, text), fs.utimesSync(file, 1000, 1000))
  write('0')
  for (const text of '12345') t.strictSame(await changed(await turn(folder, () => write(text))), ['a: file > file'])
  await until(() => Date.now() > fs.statSync(file).ctimeMs + 150)
  const { id } = await snapshots.take(OWNER, folder)
  write('6')
  t.strictSame(await changed({ before: id }), ['a: file > file'])
})

t.test("refuses a home folder, and never reads the server's own files", async (t) => {
  const [home, root] = [join(tempFolder(), 'me'), tempFolder()]
  const data = join(root, 'data')
  for (const folder of [home, data]) fs.mkdirSync(folder)
  fs.writeFileSync(join(data, 'holdfast.db'), 'secret')
  const own = open(t, { data, env: bareEnv(home) })
  for (const folder of [home, join(home, '..'), join(data, 'checkpoints')]) {
    await t.rejects(own.take(OWNER, folder), { code: 'no_checkpoints' })
  }
  fs.linkSync(join(data, 'holdfast.db'), join(root, 'hard'))
  fs.linkSync(join(data, 'checkpoints/snapshots.db'), join(root, 'store'))
  const { leftOut } = await own.take(OWNER, root)
  t.strictSame(
    named(leftOut),
    ['data/checkpoints', 'data/holdfast.db', 'hard', 'store'].map((path) => `${path}: own_file`),
  )
})

t.test('a long first snapshot lets others by, and ends when its owner is freed', async (t) => {
  const store = open(t, { limits: { filesPerStep: 5 } })
  const { root } = repository({ ...many('a/b', 20, 'b'), ...many('a/c', 20, 'c'), z: 'z' })
  const [order, copy] = [[], tempFolder()]
  const take = (owner, folder) => store.take(owner, folder).finally(() => order.push(owner))
  const [long] = await Promise.all([take('long', root), take('short', copy)])
  t.strictSame(order, ['short', 'long'])
  await store.checkOut('long', long.id, copy)
  t.strictSame(contents(copy), contents(root))
  await store.free('long')
  await Promise.all([t.rejects(store.take('long', root), { code: 'checkpoint_failed' }), store.free('long')])
  t.equal(await store.usage('long'), 0)
})

t.test('sessions share content, are freed apart, and keep to the cap', async (t) => {
  const store = open(t, { limits: { storeBytes: 1_000_000 } })
  const folder = tempFolder()
  const write = (name, bytes = randomBytes(200_000)) => (fs.writeFileSync(join(folder, name), bytes), bytes)
  const onDisk = (bytes) =>
    Object.values(contents(join(store.data, 'checkpoints'))).some((text) =>
      text.includes(bytes.toString('latin1', 100, 132)),
    )
  const shared = write('shared')
  let secrets
  const one = await store.turn(folder, () => (secrets = [write('one'), write('small', randomBytes(300))]), 'one')
  const two = await store.turn(folder, () => write('two', 'two'), 'two')
  t.ok((await store.usage('two')) > 400_000 && (await store.usage()) < 500_000)
  await store.rewind('one', [one])
  t.strictSame(Object.keys(contents(folder)), ['shared', 'two'], "the other session's turn stays")
  await store.free('two')
  const kept = await store.take('three', folder)
  t.ok(secrets.every(onDisk))
  t.strictSame(await store.free('one'), { pending: false })
  t.strictSame(
    [secrets.some(onDisk), onDisk(shared), await store.usage('one'), await store.recover()],
    [false, true, 0, []],
  )
  t.ok((await store.usage()) < 300_000)
  await t.rejects(store.plan([two]), { code: 'checkpoint_gone' })

  const later = []
  while (later.length < 5) later.push((write('one'), await store.take('three', folder)))
  t.ok((await store.usage()) <= 1_000_000)
  const found = await Promise.all([kept, ...later].map(({ id }) => store.find(id)))
  t.strictSame(found.map(Boolean), [false, false, false, true, true, true])

  const copy = open(t)
  copySnapshots(store.data, copy.data)
  const reader = new DatabaseSync(join(store.data, 'checkpoints/snapshots.db'), { readOnly: true })
  reader.exec('BEGIN; SELECT count(*) FROM snapshots')
  t.strictSame(await store.free('three'), { pending: true }, 'a backup that is reading holds up the erasing')
  reader.close()
  t.ok(shared.equals(await copy.read(later.at(-1).id, 'shared')))
  await until(async () => (await store.usage()) && !onDisk(shared))
  await copy.free('three')
  t.ok((await copy.usage()) < 50_000)
  t.ok(shared.equals(await store.read((await store.take('four', folder)).id, 'shared')), 'freed content is stored anew')
})
