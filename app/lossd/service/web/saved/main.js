// What a saved report runs when it is opened.

import { byId } from "../dom.js";
import { showReport } from "../report/report.js";

const contents = JSON.parse(byId("contents").textContent);
byId("source").textContent = contents.source;
if (contents.source) document.title = `${contents.source}: lossd report`;
showReport(contents);
