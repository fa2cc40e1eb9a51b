/** The panel's tabs, in order. A section requests its data with `useCommand`. */

import type { FunctionComponent } from "preact";
import type { SectionId } from "../../shared/messages";
import { ChoiceTreeSection } from "./choiceTree";
import { DistributionSection } from "./distribution";
import { FeaturesSection } from "./features";
import { FieldsSection } from "./fields";
import { FormulasSection } from "./formulas";
import { SamplesSection } from "./samples";
import { StrategiesSection } from "./strategies";
import { TuningSection } from "./tuning";

export const SECTIONS: Record<SectionId, { title: string; Section: FunctionComponent }> = {
  distribution: { title: "Distribution", Section: DistributionSection },
  fields: { title: "Fields", Section: FieldsSection },
  features: { title: "Histograms", Section: FeaturesSection },
  tree: { title: "Choice tree", Section: ChoiceTreeSection },
  strategies: { title: "Strategies", Section: StrategiesSection },
  samples: { title: "Samples", Section: SamplesSection },
  formulas: { title: "Formulas", Section: FormulasSection },
  tuning: { title: "Tuning", Section: TuningSection },
};
