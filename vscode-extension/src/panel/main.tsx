import { render } from "preact";
import { App } from "./app";
import "./styles/page.css";
import "./styles/controls.css";
import "./styles/sections.css";

render(<App />, document.body);
