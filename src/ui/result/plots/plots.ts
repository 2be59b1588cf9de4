export { linePlot } from './line';
export { tradeOffPlot } from './trade-off';
