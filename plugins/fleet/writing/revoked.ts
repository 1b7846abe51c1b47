// What a device has left waiting does not outlast its revocation: it may have been stolen.
import { Refusal } from '../../../lib/refusal.ts'

/** Of a row of `commands`. */
export const FROM_REVOKED_DEVICE = `EXISTS (SELECT FROM shared WHERE topic = 'devices' AND key = device AND value IS NULL)`

export const deviceRevoked = () => new Refusal(403, 'device_revoked', 'The device that sent it has been revoked.')
