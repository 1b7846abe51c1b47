import { tail } from '#lib/node/git-actions/errors.js'
import { repository } from '../support/repository.js'

async function begin(server) {
  const { root, write } = repository({ a: '' })
  return { write, path: `/v1/sessions/${(await server.createSession({ cwd: root })).id}/git` }
}

export const GIT = {
  async 'Files listed for a commit'(t, most, server) {
    const { write, path } = await begin(server)
    write(Object.fromEntries(Array.from({ length: most + 1 }, (_, n) => [n, ''])))
    const { files, uncommitted } = await server.call('GET', path)
    t.same([files.length, uncommitted], [most, most + 1])
  },

  async "A commit's message"(t, most, server) {
    const { path } = await begin(server)
    const commit = (length) =>
      server.request('POST', path, { id: `${length}`, action: 'commit', message: 'x'.repeat(length) })
    t.match(await commit(most), { body: { code: 'nothing_to_commit' } })
    t.match(await commit(most + 1), { status: 400 })
  },

  "A failed hook's or check's output"(t, most) {
    t.equal(tail(`y${'x'.repeat(most)}`), 'x'.repeat(most))
  },
}
