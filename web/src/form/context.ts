// What the fields of a form may offer: columns, tables, and the steps that could feed this one.
import { createContext } from 'react';
import type { StepColumns } from '../editor/useStepColumns';
import type { Suggestion } from '../ui/inputs';

export interface Offers extends StepColumns {
  tables: Suggestion[];
  outlets: string[];
  readOnly: boolean;
}

const NO_OFFERS: Offers = {
  input: [],
  side: [],
  output: [],
  tables: [],
  outlets: [],
  readOnly: false,
};
export const OffersContext = createContext(NO_OFFERS);
