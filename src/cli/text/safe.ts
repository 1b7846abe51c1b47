export { safeText as safe } from '../../../lib/safe-text.ts'
