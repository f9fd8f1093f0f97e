import { Store } from "../ui/store";

const STORAGE_KEY = "ramet.theme.v1";

export const theme = new Store(localStorage.getItem(STORAGE_KEY) ?? "system");

export function applyTheme() {
  document.documentElement.dataset.theme = theme.get();
}

theme.subscribe(() => {
  localStorage.setItem(STORAGE_KEY, theme.get());
  applyTheme();
});
