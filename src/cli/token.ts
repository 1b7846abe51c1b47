import { createToken } from '../../plugins/access/index.ts'
import { openStorage } from '../../plugins/transcript-storage/index.ts'
import { dataFolder, type Flags } from './settings.ts'

export async function tokenCreate(name: string, flags: Flags) {
  const storage = openStorage(dataFolder(flags), { mayMigrate: false })
  const { token } = await createToken(storage, name).finally(storage.close)
  console.log(token)
}
