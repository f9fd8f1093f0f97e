import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./ui/base.css";
import "./ui/controls.css";
import "./ui/content.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { queries } from "./api/queries";
import { startSession } from "./session/start";
import { App } from "./shell/App";
import { applyTheme } from "./shell/theme";

applyTheme();
void startSession().then(() => {
  createRoot(document.getElementById("root")!).render(
    <QueryClientProvider client={queries}>
      <Router base="/console">
        <App />
      </Router>
    </QueryClientProvider>,
  );
});
