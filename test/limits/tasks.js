import { repository } from '../support/repository.js'
import { until } from '../support/wait.js'

export const TASKS = {
  async 'Output of a set-up command'(t, limit, server) {
    const setup = `head -c ${limit + 1} /dev/zero | tr '\\0' x`
    const { id } = await server.createSession({ cwd: repository({ a: '' }).root, worktree: true, trust: true, setup })
    const result = await until(
      async () => (await server.transcript(id)).find(({ type }) => type === 'tool_result'),
      'its end',
    )
    const { output } = result.full ? await server.call('GET', `/v1/sessions/${id}/blobs/${result.full.blob}`) : result
    t.ok(output === `[Earlier output is left out.]\n${'x'.repeat(limit)}`)
  },
  async 'Branches offered as a base'(t, limit, server) {
    const { root, git, write } = repository({ a: '' })
    const head = git('rev-parse', 'HEAD')
    write(Object.fromEntries(Array.from({ length: limit }, (_, n) => [`.git/refs/heads/b${n}`, head])))
    t.equal((await server.call('GET', `/v1/repository?path=${root}`)).branches.length, limit)
  },
}
