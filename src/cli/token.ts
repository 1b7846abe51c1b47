import { createToken } from '../../plugins/access/tokens.ts'
import { openStorage } from '../../plugins/transcript-storage/storage.ts'
import { dataFolder, type Flags } from './settings.ts'

export async function tokenCreate(name: string, flags: Flags) {
  const storage = openStorage(dataFolder(flags), { mayMigrate: false })
  const { token } = await createToken(storage, name).finally(storage.close)
  console.log(token)
}
