import { statSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { Reserve } from '#plugins/transcript-storage/sqlite/reserve.js'
import { tempFolder } from '../support/folders.js'

t.test('the reserve holds real room, with or without the fallocate program', async (t) => {
  const { PATH } = process.env
  t.teardown(() => void (process.env.PATH = PATH))
  for (const path of [PATH, tempFolder()]) {
    process.env.PATH = path
    const data = tempFolder()
    const reserve = new Reserve(data)
    await reserve.keep()
    reserve.close()
    const { size, blocks, mode } = statSync(join(data, 'reserve'))
    t.same([size, mode & 0o777], [32 * 1024 * 1024, 0o600])
    t.ok(blocks * 512 >= size, 'the file is not sparse')
  }
})
