import type { Paired } from '../../schemas/access.ts'
import { endpointOf, type ServerOptions } from './endpoint.ts'
import { badResponse } from './http.ts'
import { host } from './platform.ts'
import { Remote } from './remote.ts'

/** Redeems a pairing code for this device's token. */
export async function pair({ code, name, ...server }: ServerOptions & { code: string; name: string }): Promise<Paired> {
  const remote = new Remote(endpointOf(server), host.WebSocket)
  const paired = await remote.request<Paired | undefined>('POST', '/v1/pair', { body: { code, name } })
  if (!paired?.token) throw badResponse()
  return paired
}
