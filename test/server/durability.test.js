// A power cut keeps only what was synced, so this reads the order of writes and syncs from the system calls.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { findProgram, needs } from '../support/programs.js'
import { startServer } from '../support/server.js'

t.test('nothing is shown, acknowledged or handed to an agent before it is synced', needs('strace'), async (t) => {
  const file = join(tempFolder(), 'trace')
  const calls = 'trace=write,writev,pwrite64,fsync,fdatasync'
  const under = [findProgram('strace'), '-D', '-f', '--seccomp-bpf', '-y', '-s', '2000', '-e', calls, '-o', file]
  const server = await startServer(t, { under })
  const { agent, client } = await server.working()
  await agent.text('large '.repeat(10_000))
  await agent.end()
  await client.status('idle')
  await server.stop()
  const trace = readFileSync(file, 'utf8').split('\n')

  /** For each write to a socket that has these words: whether the file was synced since it was last written. */
  function syncedBefore(words, name) {
    let synced
    return trace.flatMap((line) => {
      const [, call, target = ''] = /^\d+ +(\w+)\(\d+<([^>]*)>/.exec(line) ?? []
      if (name.test(target)) synced = call.endsWith('sync')
      return target.startsWith('socket:') && words.test(line) ? [synced] : []
    })
  }
  t.same(syncedBefore(/\\"type\\":\\"ack\\"/, /holdfast\.db-wal$/), [true], 'the ack')
  t.same(new Set(syncedBefore(/\{\\"pos\\":/, /holdfast\.db-wal$/)), new Set([true]), 'each event')
  t.same(syncedBefore(/\{\\"pos\\":4,/, /blobs\/.+\/.+/), [true], "a large event's blob")
  t.same(syncedBefore(/, "\{\\"type\\":\\"prompt\\"/, /\.journal$/), [true], "the keeper's note of a message")
})
