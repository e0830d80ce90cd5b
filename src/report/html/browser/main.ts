// The script of the report's page. It runs in a browser, so it takes nothing but types from the rest of Refrain.

import { byId } from "./dom.ts";
import { ResultGrid } from "./grid.ts";
import { CaseList } from "./list.ts";
import { followLinks, PageAddress } from "./navigation.ts";
import { runOf } from "./run.ts";
import { isOfList, type View } from "./view.ts";

const run = runOf(JSON.parse(byId("run").textContent), JSON.parse(byId("cases").textContent));

function draw(view: View): void {
  grid.draw(view);
  list.draw(view);
}

function arrive(view: View): void {
  if (isOfList(view)) list.reveal(view);
}

const address = new PageAddress(draw, arrive);
const list = new CaseList(run, address);
const goToList = (change: View): void => list.goTo(change);
const grid = new ResultGrid(run, address, goToList);

byId("plain").remove();
followLinks(goToList);
address.start();
