import { signal } from '@preact/signals'
import { t } from '../../../lib/i18n/index.ts'
import { toast } from '../ui/toasts.tsx'

// Plain HTTP has no service workers. The app then works only while the server answers.
const workers = 'serviceWorker' in navigator ? navigator.serviceWorker : undefined

export const isAppOnDevice = () => !!workers?.controller

/** Asks whether the server has a newer app. It cannot tell while the server is down, which is no error. */
export function checkForUpdate() {
  workers
    ?.getRegistration()
    .then((registration) => registration?.update())
    .catch(() => {})
}

export function keepAppOnDevice() {
  if (!workers) return
  let installed = isAppOnDevice()
  workers.addEventListener('controllerchange', () => {
    // Reloading unasked could take a half-written answer with it.
    if (installed) {
      toast({
        text: t('A new version is ready.'),
        action: { label: t('Reload'), run: () => location.reload() },
        sticky: true,
      })
    }
    installed = true
  })
  // untranslated: for the console
  workers.register('sw.js').catch((error) => console.warn('The app will not open offline.', error))
  document.addEventListener('visibilitychange', () => document.hidden || checkForUpdate())
}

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
