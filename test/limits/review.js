import { linkSync } from 'node:fs'
import { join } from 'node:path'
import { openGit } from '#lib/node/git.js'
import { MAX_FILE_BYTES } from '#plugins/review/limits.js'
import { Repository } from '#plugins/review/repository.js'
import { numbered, repository } from '../support/repository.js'
import { bareEnv } from '../support/server.js'

async function begin(server) {
  const { root, write } = repository()
  const { id } = await server.createSession({ cwd: root })
  const get = (route) => server.call('GET', `/v1/sessions/${id}/${route}`)
  const omissions = async () => (await get('changes')).files.map(({ omitted }) => omitted)
  await get('changes')
  return { root, write, get, omissions }
}

/** Binary files of so many bytes in all, which are quick to compare, and then one of one byte. */
function filling(bytes) {
  const large = Array.from({ length: bytes / MAX_FILE_BYTES }, (_, n) => [n, Buffer.alloc(MAX_FILE_BYTES)])
  return { ...Object.fromEntries(large), last: Buffer.alloc(1) }
}

/** Links are the cheapest files to make. */
function emptyFiles({ root, write }, count) {
  write({ 0: '' })
  for (let n = 1; n < count; n++) linkSync(join(root, '0'), join(root, `${n}`))
}

export const REVIEW = {
  async 'A file'(t, limit, server) {
    const { write, get, omissions } = await begin(server)
    write({ at: 'x'.repeat(limit), past: 'x'.repeat(limit + 1) })
    t.same(await omissions(), [undefined, 'too_large'])
    t.equal((await get('file?path=at')).text.length, limit)
    t.equal((await get('file?path=past')).omitted, 'too_large')
  },
  async 'One side of a comparison'(t, limit, server) {
    const { write, omissions } = await begin(server)
    write(filling(limit))
    t.same((await omissions()).slice(-2), ['binary', 'too_large'])
  },
  async 'Paths named as not compared'(t, limit, server) {
    const { write, get } = await begin(server)
    write(Object.fromEntries(Array.from({ length: limit + 1 }, (_, n) => [`${n}/node_modules/a`, ''])))
    t.match(await get('changes'), { leftOut: { length: limit }, moreLeftOut: 1 })
  },
  async 'Changed files listed'(t, limit, server) {
    const folder = await begin(server)
    emptyFiles(folder, limit)
    folder.write({ last: 'x\n' })
    t.match(await folder.get('changes'), { files: { length: limit }, more: 1 })
    t.match(await folder.get('diff?path=last'), { hunks: [{ lines: [{ text: 'x' }] }] }, 'the rest still have a diff')
  },
  async 'Lines of a diff'(t, limit, server) {
    const { write, get } = await begin(server)
    write({ at: numbered(limit), past: numbered(limit + 1) })
    const diffs = [await get('diff?path=at'), await get('diff?path=past')]
    t.same(
      diffs.map(({ hunks }) => hunks[0].lines.length),
      [limit, limit],
    )
    t.same(
      diffs.map(({ truncated }) => !!truncated),
      [false, true],
    )
  },
  async 'Uncommitted files'(t, limit) {
    const folder = repository()
    emptyFiles(folder, limit)
    const opened = await Repository.open(folder.root, bareEnv())
    t.equal((await opened.status()).uncommitted.size, limit)
    folder.write({ last: '' })
    await t.rejects(opened.status(), { statusCode: 413, code: 'too_large' })
  },
  async 'An answer from git'(t, limit) {
    const git = await openGit(repository().root, bareEnv())
    const echo = (bytes) => git(['stripspace'], { input: `${'x'.repeat(bytes - 1)}\n` })
    t.equal((await echo(limit)).length, limit)
    await t.rejects(echo(limit + 1), { statusCode: 413, code: 'too_large' })
  },
}
