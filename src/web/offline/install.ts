import { signal } from '@preact/signals'

/** Opens the browser's own install dialog, while the browser offers one. */
export const installPrompt = signal<() => void>()

export function listenForInstallOffer() {
  addEventListener(
    'beforeinstallprompt',
    (offer) =>
      (installPrompt.value = () => {
        installPrompt.value = undefined
        void (offer as Event & { prompt(): Promise<unknown> }).prompt()
      }),
  )
}
